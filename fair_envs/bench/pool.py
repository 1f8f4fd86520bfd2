"""The supervised processes of one run on one machine."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fair_envs.bench.bundle import BundleCopy, FileBundle
from fair_envs.bench.playing import SETUP_SECONDS, JobPart, Outcome, play, survey
from fair_envs.bench.results import Facts
from fair_envs.bench.suite import SuiteTask
from fair_envs.core.errors import InputError
from fair_envs.core.seeds import REPEATABLE_ENVIRONMENT
from fair_envs.evaluation.supervised import Interpreter, Stopped

MAX_ATTEMPTS = 5


class ProcessPool:
    """Processes are reused, since starting one is slow. One that has run a user's file runs nobody else's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: process -> the user's file that it has run, or None
        self._idle: dict[Interpreter, str | None] = {}
        self._busy: set[Interpreter] = set()
        #: job -> the first of its parts that is known to have ended it
        self._ended_at: dict[str, int] = {}
        self._scratch: Path | None = None
        self._closed = False

    def survey(self, tasks: list[tuple[SuiteTask, FileBundle | None]], folder: str) -> list[Facts]:
        facts = []
        for task, bundle in tasks:
            mirror = self._mirror(bundle, folder)
            arguments = (mirror.task(task), mirror.path(folder)) if mirror else (task, folder)
            try:
                facts.append(self._call(None, survey, *arguments))
            except Stopped:
                raise InputError(
                    f"The process that builds the task {task.name} keeps dying. Is memory short?"
                ) from None
        return facts

    def play(self, job: str, order: int, part: JobPart, bundle: FileBundle | None) -> Outcome:
        """Once a part has failed, the job's later ones are not played: each could wait out the time limit."""
        if self._ended_at.get(job, order) < order:
            return Outcome()
        mirror = self._mirror(bundle, part.folder)
        part = mirror.part(part) if mirror else part
        try:
            outcome: Outcome = self._call(part.source, play, part)
        except Stopped as stop:
            died = f"its process died, with exit code {stop.exit_code}"
            late = f"no answer within the time limit of {stop.seconds:g} s"
            outcome = Outcome(failure=f"{stop.step or 'starting'}: {late if stop.exit_code is None else died}")
        if part.episodes is not None and (outcome.failure is not None or outcome.unfit is not None):
            with self._lock:
                self._ended_at[job] = min(order, self._ended_at.get(job, order))
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in [*self._idle, *self._busy]:
                process.stop()
        if self._scratch is not None:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _call(self, owner: str | None, function: Callable[..., Any], *arguments: Any) -> Any:
        """A process can be killed from outside, so only a second death at the same step is the agent's doing."""
        fatal_steps: list[Any] = []
        while True:
            process = self._take(owner)
            try:
                answer = process.call(function, *arguments, seconds=SETUP_SECONDS)
            except Stopped as stop:
                repeated = stop.step is not None and stop.step in fatal_steps
                fatal_steps.append(stop.step)
                if stop.exit_code is None or repeated or len(fatal_steps) == MAX_ATTEMPTS:
                    raise
            else:
                with self._lock:
                    self._busy.remove(process)
                    self._idle[process] = owner
                return answer

    def _take(self, owner: str | None) -> Interpreter:
        with self._lock:
            if self._closed:
                raise InterruptedError("The run has ended.")
            usable = [each for wanted in (owner, None) for each, used in self._idle.items() if used == wanted]
            if usable:
                del self._idle[process := usable[0]]
            else:
                if self._idle:
                    self._idle.popitem()[0].stop()
                process = Interpreter(REPEATABLE_ENVIRONMENT)
            self._busy.add(process)
            return process

    def _mirror(self, bundle: FileBundle | None, folder: str) -> BundleCopy | None:
        if bundle is None or bundle.is_here(folder):
            return None
        with self._lock:
            self._scratch = self._scratch or Path(tempfile.mkdtemp(prefix="fair-envs-"))
            return bundle.unpack(self._scratch, folder)
