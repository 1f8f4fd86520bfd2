"""Whether a trained model would see and do in this env what it saw and did in training."""

import copy
import warnings
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.batch import Batch
from fair_envs.core.env import base_of
from fair_envs.core.errors import UnfitAgent
from fair_envs.core.normalisation import MISSING, is_marked_normalised
from fair_envs.core.policies import PolicyAgent

SAMPLED_STEPS = 1000


def check_model(env: gym.Env[Any, Any], agent: Any) -> None:
    space = getattr(agent, "observation_space", None)
    if space is not None and space.shape != env.observation_space.shape:
        raise UnfitAgent(_shapes_differ(space.shape, env.observation_space.shape))
    if isinstance(agent, PolicyAgent):
        _check_statistics(agent)
        _check_actions(getattr(agent.model, "action_space", None), env.action_space)
        # A user's own observation wrapper may be the very one that it was trained under.
        if agent.statistics is None and env.observation_space is base_of(env).observation_space:
            _check_observations(agent.model, base_of(env).batch)


def _shapes_differ(wanted: Any, given: Any) -> str:
    frames, rest = divmod(int(np.prod(wanted or 0)), int(np.prod(given)))
    cause = (
        "Was it trained on another task, or with other settings? A model that was trained on another observation "
        'asks for it by an attribute, such as model.settings = {"observation": "full"}.'
    )
    if frames > 1 and not rest:
        cause = (
            f"If it was trained on {frames} stacked frames, pass fair_envs.evaluate an env in Gymnasium's "
            "FrameStackObservation, with padding_type='zero' to match VecFrameStack, and FlattenObservation. "
            "Otherwise it is for another task."
        )
    return f"The model takes observations of shape {wanted}, and this task gives {given}. {cause}"


def _check_actions(trained: Any, given: Any) -> None:
    if not isinstance(trained, gym.Space):
        return
    message = f"The model's actions are {trained}, and this task's are {given}."
    if trained.shape != given.shape or getattr(trained, "n", None) != getattr(given, "n", None):
        raise UnfitAgent(f"{message} Was it trained on another task?")
    if isinstance(trained, gym.spaces.Box) and not np.allclose([trained.low, trained.high], [given.low, given.high]):
        warnings.warn(f"{message} If they were rescaled, pass fair_envs.evaluate an env wrapped alike.", stacklevel=2)


def _check_statistics(agent: PolicyAgent) -> None:
    """A new ``VecNormalize`` around a loaded model has seen nothing, and hands observations on as they are."""
    mean = agent.statistics.mean if agent.statistics else None
    if agent.training_steps and mean is not None and not mean.any():
        raise UnfitAgent(f"The model's VecNormalize is a new one, and not the one that it was trained under. {MISSING}")


def _check_observations(model: Any, batch: Batch) -> None:
    """A saved model keeps the last observations that it was shown, and normalised ones seldom keep within bounds."""
    last = getattr(model, "_last_obs", None)
    if isinstance(last, np.ndarray) and (
        (last > model.observation_space.high).any()
        or ((last < 0).any() and ((last < 0) & _never_negative(batch)).any())
    ):
        raise UnfitAgent(
            f"The model was trained on observations that this task never gives, as under VecNormalize. {MISSING} "
            "For any other observation wrapper, pass fair_envs.evaluate an env that is wrapped alike."
        )
    if is_marked_normalised(model):
        warnings.warn(f"The model was trained under VecNormalize, and was loaded without it. {MISSING}", stacklevel=2)


def _never_negative(batch: Batch) -> np.ndarray:
    """By the observation space or, where that rules out nothing, by random play."""
    declared = batch.observation_space.low >= 0
    if declared.any():
        return declared
    batch, never = copy.deepcopy(batch), ~declared
    batch.done[:] = True
    batch.seed(0, np.random.default_rng(0))
    batch.action_space.seed(0)
    for _ in range(SAMPLED_STEPS):
        if batch.done.item(0):
            batch.start(np.zeros(1, dtype=np.int64))
        batch.reader.load_one(batch.action_space.sample())
        batch.advance()
        never &= batch.observations[0] >= 0
    return never
