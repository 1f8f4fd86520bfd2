"""Playing jobs on a backend."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fair_envs.bench.backends import Backend, Call
from fair_envs.bench.bundle import FileBundle
from fair_envs.bench.entrants import Run
from fair_envs.bench.jobs import Job
from fair_envs.bench.playing import Outcome
from fair_envs.bench.pool import ProcessPool
from fair_envs.bench.results import Facts, Result
from fair_envs.bench.suite import SuiteTask

DEFAULT_TIME_LIMIT = 60.0


@dataclass(frozen=True)
class Unfit:
    #: empty if the agent is made for other problems
    reason: str


@dataclass(frozen=True)
class Engine:
    backend: Backend
    #: seconds for one episode
    time_limit: float = DEFAULT_TIME_LIMIT
    #: told how many parts are done, and how many there are
    on_progress: Callable[[int, int], None] = lambda done, total: None

    def play(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Result | Unfit]]:
        """Each job as it finishes."""
        if not jobs:
            return
        parts = [job.parts(self.time_limit) for job in jobs]
        places = [(number, order) for number, each in enumerate(parts) for order in range(len(each))]
        # A process serves one user's file, so each file's parts go together.
        places.sort(key=lambda place: parts[place[0]][place[1]][1].source or "")
        bundles = {(job, run): self._bundle(job.task, run, job.outputs) for job in jobs for run in job.runs}
        names = [uuid.uuid4().hex for _ in jobs]  # the processes outlive this call, and remember which jobs failed
        calls: list[Call] = []
        for number, order in places:
            run, part = parts[number][order]
            calls.append((ProcessPool.play, (names[number], order, part, bundles[jobs[number], run])))
        self.on_progress(0, len(calls))
        facts = self._survey([job.task for job in jobs])
        outcomes: list[dict[int, Outcome]] = [{} for _ in jobs]
        for done, (position, outcome) in enumerate(self.backend.run(calls), 1):
            number, order = places[position]
            job, found = jobs[number], outcomes[number]
            found[order] = outcome
            self.on_progress(done, len(calls))
            if len(found) == len(parts[number]):
                played = [(run, part, found.pop(index)) for index, (run, part) in enumerate(parts[number])]
                unfit = played[0][2].unfit
                yield job, job.assemble(facts[job.task], played) if unfit is None else Unfit(unfit)

    def _survey(self, tasks: list[SuiteTask]) -> dict[SuiteTask, Facts]:
        """A call for each problem, so that two processes do not compile the same kernels."""
        groups: dict[str, list[SuiteTask]] = {}
        for task in dict.fromkeys(tasks):
            groups.setdefault(task.problem, []).append(task)
        batches = [*groups.values()]
        calls: list[Call] = [
            (ProcessPool.survey, ([(task, self._bundle(task)) for task in batch], os.getcwd())) for batch in batches
        ]
        return {
            task: facts
            for position, answers in self.backend.run(calls)
            for task, facts in zip(batches[position], answers, strict=True)
        }

    def _bundle(
        self, task: SuiteTask, run: Run | None = None, outputs: frozenset[Path] = frozenset()
    ) -> FileBundle | None:
        return FileBundle.pack(task, run, outputs) if self.backend.remote else None
