"""An agent that lives in another process, as the grader sees it."""

import multiprocessing
import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from fair_envs.core.agent import Hold
from fair_envs.core.seeds import REPEATABLE_ENVIRONMENT
from fair_envs.course.child import serve
from fair_envs.course.limits import Limits, Stopped, Watch
from fair_envs.course.wire import exchange, pack

CHILD_ENVIRONMENT = {**REPEATABLE_ENVIRONMENT, "MPLBACKEND": "agg"}
_STARTING = threading.Lock()


class AgentError(Exception):
    """The submission raised, and its process goes on."""


@contextmanager
def _nothing_to_inherit() -> Iterator[None]:
    """``spawn`` copies ``sys.argv`` to the child and imports the main script there. Either may hold the seed."""
    with _STARTING:
        argv, main = sys.argv, sys.modules["__main__"]
        previous = {name: os.environ[name] for name in CHILD_ENVIRONMENT if name in os.environ}
        sys.argv, sys.modules["__main__"] = ["agent.py"], ModuleType("__main__")
        os.environ.update(CHILD_ENVIRONMENT)
        try:
            yield
        finally:
            sys.argv, sys.modules["__main__"] = argv, main
            for name in CHILD_ENVIRONMENT:
                del os.environ[name]
            os.environ.update(previous)


class RemoteAgent:
    """Runs ``folder/agent.py``, with a new ``Agent`` at each reset."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        self._limits, self._calls = limits, 0
        self._line, theirs = socket.socketpair()
        context = multiprocessing.get_context("spawn")
        self._process = context.Process(target=serve, args=(theirs, folder.resolve()), daemon=True)
        with _nothing_to_inherit(), theirs:
            self._process.start()
            assert self._process.pid is not None
            self._watch = Watch(self._process.pid, limits, self._hang_up)

    def close(self) -> None:
        self._watch.close()
        self._line.close()
        self._process.join()

    def load(self, problem: Any) -> tuple[list[str], str | None]:
        """Import the submission. Returns what it asks to have revealed, and the interface that it asks for."""
        answer = self._call("load", problem)
        self._watch.allow(self._limits.seconds, "playing all the episodes")
        interface = answer.get("interface")
        return _texts(answer.get("needs")), None if interface is None else str(interface)

    def reset(self, problem: Any, rng: np.random.Generator) -> None:
        self._call("reset", problem, rng)

    def act(self, observation: np.ndarray, reward: float, info: dict[str, Any]) -> Any:
        answer = self._call("act", *pack(observation, reward, info))
        return Hold(answer.get("action"), answer["periods"]) if "periods" in answer else answer.get("action")

    def report(self) -> tuple[int, list[str]]:
        """How many bytes it printed, and the shipped baselines that it imported."""
        answer = self._call("report")
        printed = answer.get("printed")
        return printed if isinstance(printed, int) else 0, _texts(answer.get("borrowed"))

    def _hang_up(self) -> None:
        """Ends a wait for an answer, even if a stray process still holds the other end."""
        with suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)

    def _call(self, method: str, *arguments: Any) -> dict[str, Any]:
        self._watch.awaited = self._calls = self._calls + 1
        try:
            answer = exchange(self._line, (method, arguments))
        except (EOFError, ConnectionError):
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
