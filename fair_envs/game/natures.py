"""Who picks the outcomes."""

import copy
import inspect
from typing import Any

import numpy as np

from fair_envs.core.checks import finite_array
from fair_envs.core.errors import InputError
from fair_envs.core.policies import PolicyAgent
from fair_envs.game.problem import GameProblem

NATURES = ("witness", "reactive", "stochastic")
#: how often the stochastic Nature departs from the witness, unless it is given rates
FLIP = 0.2


def checked_rates(law: np.ndarray, aware: bool, given: Any) -> np.ndarray:
    """P(outcome 1) by context and group."""
    rates = finite_array("outcome_rates", given, (0, 1, 2))
    if rates.shape != law.shape[: rates.ndim] or rates.min() < 0 or rates.max() > 1:
        raise InputError(
            f"outcome_rates must be one chance from 0 to 1, one for each of the {len(law)} contexts, or one for "
            f"each context and group, not {given!r}."
        )
    rates = np.broadcast_to(rates.T, law.T.shape).T
    if not aware and np.diff(rates).any():
        raise InputError("outcome_rates differ between the groups, which needs aware=True.")
    return rates


def checked_outcome(action: Any) -> int:
    given = np.asarray(action)
    if given.size != 1 or given.dtype.kind not in "biuf" or given.item() not in (0, 1):
        raise InputError(f"Nature's action must be 0 or 1, not {action!r}.")
    return int(given.item())


class OwnNature:
    """A user's agent as Nature, made afresh for each episode. It is asked with no sight of the learner's action."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent
        self.playing: dict[int, Any] = {}
        made = self._fresh()
        if not (hasattr(made, "reset") and hasattr(made, "act")):
            raise InputError(
                f"nature must be one of {', '.join(NATURES)}, an agent with reset and act, or a model with predict, "
                f"not {agent!r}."
            )

    def _fresh(self) -> Any:
        agent = self.agent
        if not inspect.isclass(agent) and hasattr(agent, "act"):
            return copy.deepcopy(agent)
        if not inspect.isclass(agent) and hasattr(agent, "predict"):
            return PolicyAgent(agent)
        return agent() if inspect.isclass(agent) or _takes_nothing(agent) else agent

    def begin(self, row: int, problem: GameProblem, stream: np.random.Generator) -> None:
        self.playing[row] = self._fresh()
        # Drawn from the stream, whose own seed would give the arrivals' key away.
        self.playing[row].reset(problem, np.random.default_rng(stream.integers(2**63)))

    def choose(self, row: int, observation: np.ndarray, reward: float, info: dict[str, Any]) -> int:
        return checked_outcome(self.playing[row].act(observation, reward, info))


def _takes_nothing(function: Any) -> bool:
    return callable(function) and all(
        each.default is not each.empty for each in inspect.signature(function).parameters.values()
    )
