"""A second Python process that runs calls for this one, and that may hang or die without harm to it.

It is started with ``subprocess``, since a Dask worker is a daemon and may have no ``multiprocessing`` children.
It guards against accidents, and is no security sandbox.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

_STEP, _RETURNED, _RAISED, _ENDED = range(4)
#: in the child, its line to the parent
_replies: IO[bytes] | None = None


class Stopped(Exception):
    """The child ran out of time, or died, in the step that it last announced."""

    def __init__(self, step: Any, seconds: float | None, exit_code: int | None) -> None:
        super().__init__(step, seconds, exit_code)
        self.step, self.seconds = step, seconds
        #: ``None`` if it ran out of time
        self.exit_code = exit_code


class Interpreter:
    """Serves one call at a time, until it is stopped. It ends with its parent, however that ends."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        # -P keeps a user's random.py or baselines.py in the current folder off the path.
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({os.getpid()})"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **(environment or {})}
        )
        self._messages: SimpleQueue[tuple[int, Any]] = SimpleQueue()
        threading.Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()

    def _listen(self, replies: IO[bytes]) -> None:
        with replies, suppress(Exception):  # a dying child can end in the middle of a message
            while True:
                self._messages.put(pickle.load(replies))
        self._messages.put((_ENDED, None))

    def call(self, function: Callable[..., Any], *arguments: Any, seconds: float | None) -> Any:
        """The function has ``seconds`` until it returns or calls ``announce``. What it raises is raised here."""
        assert self._process.stdin is not None
        with suppress(OSError):  # a dead child is reported below
            _send(self._process.stdin, (function, arguments))
        step = None
        while True:
            try:
                kind, content = self._messages.get(timeout=seconds)
            except Empty:
                self.stop()
                raise Stopped(step, seconds, None) from None
            if kind == _STEP:
                step, seconds = content
            elif kind == _RETURNED:
                return content
            elif kind == _RAISED:
                raise content
            else:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(1)  # for its own exit code
                raise Stopped(step, seconds, self.stop())

    def stop(self) -> int:
        """End the child and whatever it started, and return its exit code."""
        if self._process.poll() is None:
            with suppress(psutil.Error):
                for descendant in psutil.Process(self._process.pid).children(recursive=True):
                    descendant.kill()
            self._process.kill()
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()


def announce(step: Any, seconds: float) -> None:
    """In the child: say what comes next, and how long it may take. Elsewhere this does nothing."""
    if _replies is not None:
        _send(_replies, (_STEP, (step, seconds)))


def _send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _end_with(parent_id: int) -> None:
    with suppress(psutil.Error):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def serve(parent_id: int) -> None:
    global _replies
    # The pipes move out of reach of print() and input().
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=_end_with, args=[parent_id], daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(requests)
            try:
                reply = _RETURNED, function(*arguments)
            except Exception as error:
                reply = _RAISED, error
            _send(_replies, reply)
    os._exit(0)
