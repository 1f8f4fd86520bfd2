"""An agent that lives in another process, as the grader sees it."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.core.agent import Hold
from fair_envs.core.registry import package_of
from fair_envs.core.seeds import REPEATABLE_ENVIRONMENT
from fair_envs.course.child import serve
from fair_envs.course.limits import Limits, Stopped, Watch
from fair_envs.course.wire import exchange, pack
from fair_envs.evaluation.supervised import ChildProcess

CHILD_ENVIRONMENT = {**REPEATABLE_ENVIRONMENT, "MPLBACKEND": "agg"}


class AgentError(Exception):
    """The submission raised, and its process goes on."""


class RemoteAgent:
    """Runs ``folder/agent.py``, with a new ``Agent`` at each reset."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder, self._limits, self._calls = folder.resolve(), limits, 0
        self._process = ChildProcess(serve, CHILD_ENVIRONMENT)
        self._watch = Watch(self._process.pid, limits)

    def close(self) -> None:
        self._watch.close()
        self._process.stop()
        self._process.replies.close()

    def load(self, problem: Any) -> tuple[list[str], str | None]:
        """Import the submission. Returns what it asks to have revealed, and the interface that it asks for."""
        answer = self._call("load", self._folder, problem)
        self._watch.allow(self._limits.seconds, "playing all the episodes")
        interface = answer.get("interface")
        return _texts(answer.get("needs")), None if interface is None else str(interface)

    def reset(self, problem: Any, rng: np.random.Generator) -> None:
        self._problem = problem.name
        self._call("reset", problem, rng)

    def act(self, observation: np.ndarray, reward: float, info: dict[str, Any]) -> Any:
        answer = self._call("act", *pack(observation, reward, info))
        if "kind" in answer:
            return self._rooms_action(answer)
        return Hold(answer.get("action"), answer["periods"]) if "periods" in answer else answer.get("action")

    def report(self) -> tuple[int, list[str]]:
        """How many bytes it printed, and the shipped baselines that it imported."""
        answer = self._call("report")
        printed = answer.get("printed")
        return printed if isinstance(printed, int) else 0, _texts(answer.get("borrowed"))

    def _rooms_action(self, answer: dict[str, Any]) -> Any:
        """Only a kind of whole number that the room itself exports is built here, and only from JSON."""
        kind = vars(import_module(package_of(self._problem))).get(str(answer["kind"]))
        if not (isinstance(kind, type) and issubclass(kind, int)):
            return answer.get("action")
        try:
            return kind(*answer.get("parts", ()))
        except (TypeError, ValueError) as error:
            raise AgentError(f"Its {kind.__name__} action could not be read: {error}") from None

    def _call(self, method: str, *arguments: Any) -> dict[str, Any]:
        self._watch.awaited = self._calls = self._calls + 1
        try:
            answer = exchange(self._process.requests, self._process.replies, (method, arguments))
        except (EOFError, OSError):
            crash = "Its process ended in mid-call, as after os._exit() or a crash in compiled code."
            raise Stopped(self._watch.breach or crash) from None
        self._watch.awaited = 0
        if not isinstance(answer, dict):
            raise Stopped("Its answer was far too long for an action, or could not be read.")
        if "error" in answer:
            raise AgentError(str(answer["error"]))
        return answer


def _texts(values: Any) -> list[str]:
    return [str(value) for value in values] if isinstance(values, list) else []
