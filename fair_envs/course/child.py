"""What runs in a submission's process: load its ``Agent``, and answer the grader's calls."""

import importlib
import io
import multiprocessing
import os
import pickle
import random
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.core.agent import Hold
from fair_envs.course.wire import encode_answer, unpack

MAX_ERROR_LENGTH = 400


class _Discard(io.FileIO):
    """Counts what is printed, and keeps none of it."""

    count = 0

    def write(self, data: Any) -> int:
        self.count += len(data)
        return len(data)


class Host:
    """Each public method is a call that the grader can make."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.printed = _Discard(os.devnull, "w")
        for descriptor in (1, 2):
            os.dup2(self.printed.fileno(), descriptor)
        sys.stdout = sys.stderr = io.TextIOWrapper(self.printed, encoding="utf-8", errors="replace", write_through=True)

    def load(self, problem: Any) -> dict[str, Any]:
        """Unpickling ``problem`` has imported its room, so that the cost falls on the start-up allowance."""
        os.chdir(self.folder)
        sys.path.insert(0, str(self.folder))
        _seed_globals(0)
        module = importlib.import_module("agent")
        if not callable(getattr(module, "Agent", None)):
            return {"error": "agent.py defines no class named Agent"}
        self.make_agent = module.Agent
        agent = self.make_agent()
        if not (hasattr(agent, "reset") and hasattr(agent, "act")):
            return {"error": "Agent needs the methods reset(problem, rng) and act(observation, reward, info)"}
        needs = getattr(agent, "needs", ())
        return {
            "needs": [needs] if isinstance(needs, str) else [*needs],
            "interface": getattr(agent, "interface", None),
        }

    def reset(self, problem: Any, rng: np.random.Generator) -> dict[str, Any]:
        _seed_globals(int(rng.spawn(1)[0].integers(2**32)))
        self.agent = self.make_agent()
        self.agent.reset(problem, rng)
        return {}

    def act(self, *step: Any) -> dict[str, Any]:
        action = self.agent.act(*unpack(*step))
        return {"action": action.action, "periods": action.periods} if type(action) is Hold else {"action": action}

    def report(self) -> dict[str, Any]:
        borrowed = [
            name
            for name, module in list(sys.modules.items())
            if name.startswith("baselines.") and not self._is_own(getattr(module, "__file__", None) or "")
        ]
        leaves = [name for name in borrowed if not any(other.startswith(f"{name}.") for other in borrowed)]
        return {"printed": self.printed.count, "borrowed": sorted(leaves)[:20]}

    def explain(self, error: BaseException) -> str:
        """The error, at the student's own innermost line."""
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        what = f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
            what = f"{type(error).__name__}: {error.msg}"
        elif isinstance(error, SystemExit):
            what = f"it called sys.exit({error.code!r}); an agent must return its action instead"
        elif isinstance(error, EOFError):
            what += " (there is no keyboard while marking)"
        own = [f"{Path(file).name}, line {line}: " for file, line in places if self._is_own(file)]
        # The folder's name differs from run to run, and feedback must not.
        return ("".join(own[-1:]) + what).replace(str(self.folder), ".")[:MAX_ERROR_LENGTH]

    def _is_own(self, file: str) -> bool:
        return Path(file).is_relative_to(self.folder)


def _seed_globals(seed: int) -> None:
    """An agent that ignores its ``rng`` still gets the same marks every time."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def _end_with_grader() -> None:
    if grader := multiprocessing.parent_process():
        grader.join()
        os._exit(1)


def serve(line: socket.socket, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the grader's to handle
    threading.Thread(target=_end_with_grader, daemon=True).start()
    host, calls = Host(folder), line.makefile("rb")
    while True:
        method, arguments = pickle.load(calls)
        try:
            answer = encode_answer(getattr(host, method)(*arguments))
        except BaseException as error:
            answer = encode_answer({"error": host.explain(error)})
        line.sendall(answer)
