"""Matching an agent with an env, and scoring it."""

import copy
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.agent import Agent
from fair_envs.core.batch import Batch
from fair_envs.core.checks import whole_number
from fair_envs.core.env import base_of
from fair_envs.core.errors import InputError, UnfitAgent
from fair_envs.core.loops import plays_together
from fair_envs.core.registry import ENV_IDS, find_room
from fair_envs.core.seeds import agent_rng, global_generators_kept, scoring_seed, seed_global_generators
from fair_envs.core.vector import vector_base_of
from fair_envs.evaluation.agents import AgentFactory, agent_factory, is_for, name_of, training_steps_of
from fair_envs.evaluation.episodes import Episode, play_episode, play_together
from fair_envs.evaluation.model_fit import check_model
from fair_envs.evaluation.report import Report
from fair_envs.evaluation.tasks import Task, as_task
from fair_envs.wrappers import RecordRegret
from fair_envs.wrappers.recorder import curve_rounds

MAX_EPISODES = 1_000_000
MAX_TOGETHER = 256
MAX_BYTES_TOGETHER = 2**28


def task_for(task: Task, agent: Agent) -> Task:
    """The task with the observation that the agent asks for, unless the task names one itself."""
    wanted, allowed = getattr(agent, "settings", None), task.room.agent_settings
    chosen = {key: value for key, value in wanted.items() if key in allowed} if isinstance(wanted, dict) else {}
    return as_task(task, **{**chosen, **task.settings})


def _interface_and_env(task: Task, agent: Agent) -> tuple[str | None, RecordRegret]:
    _check_problem(agent, task.problem)
    space = getattr(agent, "observation_space", None)
    interface = getattr(agent, "interface", None)
    # A trained policy names no interface, but its observations do.
    for candidate in [interface] if interface or space is None else ENV_IDS[task.problem]:
        env = task_for(task, agent).make(interface=candidate, needs=needs_of(agent))
        if space is None or space.shape == env.observation_space.shape:
            break
    return candidate, _checked(env, agent)


def env_for(task: Task, agent: Agent) -> RecordRegret:
    """The task's env with the interface that the agent plays, revealing what it needs."""
    return _interface_and_env(task, agent)[1]


def check_fit(task: Task, agent: Agent) -> None:
    """Raise ``UnfitAgent``, saying why, unless the agent can play the task."""
    env = env_for(task, agent)
    env.reset(seed=0)
    with global_generators_kept():
        agent.reset(base_of(env).problem, agent_rng(0))


def needs_of(agent: Agent) -> tuple[str, ...]:
    needs = getattr(agent, "needs", ())
    return (needs,) if isinstance(needs, str) else tuple(needs)


def _check_problem(agent: Any, problem: str) -> None:
    if not is_for(agent, problem):
        raise UnfitAgent(f"{name_of(agent)} plays {' and '.join(agent.problems)} tasks, not {problem} tasks.")


def _checked(env: gym.Env[Any, Any], agent: Agent) -> RecordRegret:
    base = base_of(env)
    _check_problem(agent, base.problem.name)
    # An agent that holds a policy for each task is judged by this task's.
    policy = agent.policy_for(base.problem) if hasattr(agent, "policy_for") else agent
    if missing := [need for need in needs_of(policy) if need not in base.batch.revealed]:
        raise UnfitAgent(
            f"{name_of(agent)} needs {missing}, which this env does not reveal. Where the env takes "
            f"reveal=, build it with reveal={(*base.batch.revealed, *missing)}."
        )
    check_model(env, policy)
    return RecordRegret(env)


def has_fixed_instance(batch: Batch) -> bool:
    """Whether every episode has the same optimum, which a trained policy can memorise."""
    batch, optima = copy.deepcopy(batch), set()
    for seed in range(4):
        batch.seed(0, np.random.default_rng(seed))
        batch.start(np.zeros(1, dtype=np.int64))
        optima.add(pickle.dumps((batch.oracle(0).solution, batch.oracle(0).value)))
    return len(optima) == 1


class Runner:
    """Plays fresh agents of one kind, many episodes at once where they have a batch form."""

    def __init__(self, task_or_env: Task | gym.Env[Any, Any], make_agent: AgentFactory) -> None:
        self.make_agent, self.agent = make_agent, make_agent()
        #: how many episodes are played at once
        self.together = 1
        if isinstance(task_or_env, Task):
            self._task = task_for(task_or_env, self.agent)
            self._interface, self.env = _interface_and_env(task_or_env, self.agent)
        else:
            self.env = _checked(task_or_env, self.agent)
        #: the latest episodes, as they ended
        self.batch = base_of(self.env).batch
        if isinstance(task_or_env, Task) and plays_together(self.agent):
            row_bytes = sum(each.nbytes for each in vars(self.batch).values() if isinstance(each, np.ndarray))
            row_bytes += getattr(self.agent, "episode_bytes", lambda problem: 0)(self.batch.problem(0))
            self.together = max(1, min(MAX_TOGETHER, MAX_BYTES_TOGETHER // row_bytes))
        self._vector_envs: dict[int, gym.vector.VectorEnv] = {}

    def groups(self, seeds: Sequence[int]) -> Iterator[Sequence[int]]:
        return (seeds[start : start + self.together] for start in range(0, len(seeds), self.together))

    def play(self, seeds: Sequence[int]) -> list[Episode]:
        """``seeds`` is one of ``groups``."""
        seed_global_generators(seeds[0])
        # Kept, since an agent with a policy for each task knows its own facts only after a reset.
        agent: Any = self.make_agent()
        self.agent = agent
        if len(seeds) == 1:
            self.batch = base_of(self.env).batch
            return [play_episode(self.env, agent, seeds[0])]
        if len(seeds) not in self._vector_envs:
            env = self._task.make_vec(len(seeds), interface=self._interface, needs=needs_of(agent))
            self._vector_envs = {len(seeds): env}
        self.batch = vector_base_of(self._vector_envs[len(seeds)]).batch
        return play_together(self._vector_envs[len(seeds)], agent, seeds)


def evaluate(
    task_or_env: str | Task | gym.Env[Any, Any],
    agent: Any,
    episodes: int | None = None,
    seed: int = 0,
    *,
    deterministic: bool | None = None,
    normalize: Any = None,
    on_episode: Callable[[], None] | None = None,
    **settings: Any,
) -> Report:
    """Score an agent, with a fresh copy of it in each episode.

    Args:
        task_or_env: A task's name, such as ``"secretary/interval"``, or an env of your own making.
        agent: An object, a class, a registered name, ``"file.py:Class"``, a model's file, a function
            ``policy(observation)``, or anything with stable-baselines3's ``predict``.
        episodes: How many to play; by default the problem's own number.
        seed: With the same seed, every agent meets the same episodes.
        deterministic: Whether a trained model plays its likeliest action, and does not sample one.
        normalize: The ``VecNormalize`` that a model was trained under, or its file, if the model no longer has it.
        on_episode: Called after each episode, as for a progress bar.
        **settings: With a task's name: the env's arguments, and ``enforce=True`` to enforce its constraints.
    """
    seed = whole_number("seed", seed, 0)
    task = as_task(task_or_env, **settings) if isinstance(task_or_env, str | Task) else None
    if task is None and settings:
        raise InputError(f"{', '.join(settings)} cannot change an env that is already built. Pass a task's name.")
    played: list[Episode] = []
    with global_generators_kept():
        seed_global_generators(seed)
        make_agent = agent_factory(agent, task, deterministic=deterministic, normalize=normalize)
        runner = Runner(task or task_or_env, make_agent)  # type: ignore[arg-type]
        problem = base_of(runner.env).problem
        count = find_room(problem.name).episodes if episodes is None else episodes
        seeds = [scoring_seed(seed, index) for index in range(whole_number("episodes", count, 1, MAX_EPISODES))]
        for group in runner.groups(seeds):
            played += runner.play(group)
            if len(played) == len(group):
                sample = copy.deepcopy(runner.batch)
            if on_episode is not None:
                for _ in group:
                    on_episode()
        memorised = training_steps_of(runner.agent) is not None and has_fixed_instance(base_of(runner.env).batch)
    return Report(
        task=f"{problem.name}/{problem.scenario}",
        agent=name_of(agent),
        seeds=seeds,
        shown=sample.revealed,
        rows=[episode.metrics for episode in played],
        curve_rounds=curve_rounds(sample.horizon),
        curves=np.array([episode.curve for episode in played]),
        sample=sample,
        seconds_per_decision=sum(each.agent_seconds for each in played) / sum(each.decisions for each in played),
        deterministic=getattr(runner.agent, "deterministic", None),
        memorised=memorised,
    )
