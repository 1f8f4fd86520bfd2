"""Holding a process to limits on time and memory, by watching it: Windows and macOS lack the calls to set them."""

import threading
import time
from contextlib import suppress

import psutil
from msgspec import Struct

from fair_envs.core.checks import positive

#: the wait between two looks at the process
WATCH_SECONDS = 0.05
#: listing a process's descendants reads the whole process table, so it is done less often
FAMILY_SECONDS = 1.0
#: Time is the process's own, so that a busy machine costs no marks. Waiting that we cannot see, as on Windows,
#: ends when the clock has run this many times the allowance.
CLOCK_FACTOR = 20


class Limits(Struct, forbid_unknown_fields=True):
    #: for all the episodes together
    seconds: float
    #: for starting Python, importing agent.py and making the first ``Agent``
    startup_seconds: float
    memory_mb: float

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            positive(name, getattr(self, name))


class Stopped(Exception):
    """The submission cannot be played any further. The message is feedback for its author."""


class Watch:
    """Follows a process and those that it starts, from a thread of its own, and kills them all at a limit."""

    def __init__(self, pid: int, limits: Limits) -> None:
        #: the limit that was passed, as feedback
        self.breach: str | None = None
        #: the number of the call whose answer is awaited, or 0
        self.awaited = 0
        self._process = psutil.Process(pid)
        self._family = {self._process}
        self._memory_mb = limits.memory_mb
        self._listed = time.monotonic()
        self._lock, self._ended = threading.Lock(), threading.Event()
        self.allow(limits.startup_seconds, "starting up (importing agent.py and making an Agent)")
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def allow(self, seconds: float, activity: str) -> None:
        """Start a new allowance."""
        with self._lock:
            self._allowed, self._activity = seconds, activity
            self._deadline = time.monotonic() + CLOCK_FACTOR * seconds
            self._slept = 0.0
            self._used = self._measure()[0]

    def close(self) -> None:
        """Kill the processes."""
        self._ended.set()
        self._thread.join()

    def _follow(self) -> None:
        last_awaited = 0
        while not self.breach and not self._ended.wait(WATCH_SECONDS):
            awaited = self.awaited
            with self._lock:
                self.breach = self._look(silent=0 < awaited == last_awaited)
            last_awaited = awaited
        with self._lock:
            self._list_family()
        for process in self._family:
            with suppress(psutil.Error):
                process.kill()

    def _look(self, *, silent: bool) -> str | None:
        """``silent``: no answer has come since the last look."""
        now = time.monotonic()
        if now - self._listed > FAMILY_SECONDS:
            self._list_family()
        with suppress(psutil.Error):
            if silent and self._process.status() == psutil.STATUS_SLEEPING:
                self._slept += WATCH_SECONDS
        seconds, megabytes = self._measure()
        if megabytes > self._memory_mb:
            return (
                f"It passed the memory limit of {self._memory_mb:,g} MB. "
                "Look for a huge array, or a list that grows without end."
            )
        if seconds - self._used + self._slept > self._allowed or now > self._deadline:
            return (
                f"It passed the time limit of {self._allowed:g} s for {self._activity}. "
                "Look for an endless loop, a wait, or slow work that is repeated at every step."
            )
        return None

    def _list_family(self) -> None:
        self._listed = time.monotonic()
        with suppress(psutil.Error):
            self._family.update(self._process.children(recursive=True))

    def _measure(self) -> tuple[float, float]:
        seconds = megabytes = 0.0
        for process in self._family:
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:2])
                megabytes += process.memory_info().rss / 2**20
        return seconds, megabytes
