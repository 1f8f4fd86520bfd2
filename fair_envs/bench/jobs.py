"""A job is one agent on one task: cut into pieces, and put together again as a result."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fair_envs.bench.entrants import Entrant, Run
from fair_envs.bench.intervals import mean_interval
from fair_envs.bench.playing import Outcome, Piece
from fair_envs.bench.results import COLUMNS, NOT_AUDITED, Result
from fair_envs.bench.sources import file_digest, library_digest, portable, registered_digest
from fair_envs.bench.suite import SuiteTask
from fair_envs.evaluation.episodes import Episode
from fair_envs.wrappers.recorder import curve_rounds

#: Enough to keep every core busy to the end; each piece builds its env and loads its agent anew.
MAX_PIECES = 4
MIN_PIECE_EPISODES = 10


@dataclass(frozen=True, eq=False)
class Job:
    suite: str
    task: SuiteTask
    entrant: Entrant
    runs: list[Run]

    @property
    def label(self) -> str:
        return f"{self.entrant.name} on {self.task.name}"

    @cached_property
    def source(self) -> dict[str, Any]:
        """What the agent and our code are now. Read it before playing, so that an edit meanwhile counts as one."""
        name = self.entrant.registered_name
        return {
            "agent": self.entrant.spec,
            "code": name and registered_digest(name),
            "files": {portable(str(path)): file_digest(path) for run in self.runs for path in run.files},
            "library": library_digest(self.task.problem),
        }

    def is_answered_by(self, result: Result) -> bool:
        """Whether neither the agent nor the task has changed since. A failure is always tried again."""
        return (
            result.failure is None
            and (result.suite, result.task, result.agent) == (self.suite, self.task.name, self.entrant.name)
            and result.definition == self.task.definition
            and all(result.source[key] == self.source[key] for key in ("agent", "code", "library"))
            and [run["training_seed"] for run in result.runs] == [run.training_seed for run in self.runs]
            and all(file_digest(path) == digest for path, digest in result.source["files"].items())
        )

    def pieces(self, time_limit: float) -> list[tuple[Run, Piece]]:
        count = self.task.episodes
        size = max(MIN_PIECE_EPISODES, math.ceil(count / MAX_PIECES))
        spans: list[range | None] = [range(count)[start : start + size] for start in range(0, count, size)]
        if self.task.audit and self.task.build().room.audit is not None:
            spans.append(None)
        pieces = []
        for run in self.runs:
            suffix = run.file and run.file.suffix
            for span in spans:
                piece = Piece(
                    task=self.task,
                    spec=run.spec,
                    episodes=span,
                    source=os.path.abspath(str(run.file)) if suffix == ".py" else None,
                    folder=os.getcwd(),
                    library=self.source["library"],
                    code=self.source["code"],
                    time_limit=time_limit,
                )
                pieces.append((run, piece))
        return pieces

    def assemble(self, facts: dict[str, Any], parts: list[tuple[Run, Piece, Outcome]]) -> Result:
        """If any episode failed there is no score at all, as a mean of the rest would flatter the agent."""
        outcomes = [outcome for _, _, outcome in parts]
        failure = _first_failure(parts)
        runs = [] if failure else [[each for each in parts if each[0] is run] for run in self.runs]
        played = [[episode for _, _, outcome in run for episode in outcome.episodes] for run in runs]
        episodes = [episode for run in played for episode in run]
        seconds = sum(each.agent_seconds for each in episodes) / max(1, sum(each.decisions for each in episodes))
        return Result(
            suite=self.suite,
            task=self.task.name,
            agent=self.entrant.name,
            failure=failure,
            metrics=_metrics(played) if played else {},
            shown=sorted({key for outcome in outcomes for key in outcome.shown}),
            seconds_per_decision=float(f"{seconds:.3g}") if played else None,
            definition=self.task.definition,
            facts=facts,
            source={**self.source, "files": self._files_used(outcomes)},
            versions={name: number for outcome in outcomes for name, number in outcome.versions.items()},
            curve=_mean_curve(facts["horizon"], episodes) if played else {},
            seeds=self.task.seeds(),
            columns=list(COLUMNS),
            runs=[_run_record(run) for run in runs],
        )

    def _files_used(self, outcomes: list[Outcome]) -> dict[str, str | None]:
        """A file that the agent writes, such as its log, is no part of it."""
        read = {portable(path) for outcome in outcomes for path in outcome.files_read if os.path.isfile(path)}
        written = {portable(path) for outcome in outcomes for path in outcome.files_written}
        files = {path: file_digest(path) for path in read} | self.source["files"]
        return {path: files[path] for path in sorted(files.keys() - written)}


def _first_failure(parts: list[tuple[Run, Piece, Outcome]]) -> str | None:
    for run, piece, outcome in parts:
        if piece.episodes is not None and len(outcome.episodes) < len(piece.episodes):
            reason = outcome.failure or outcome.unfit or "it is made for another problem"
            return reason if run.training_seed is None else f"training seed {run.training_seed}, {reason}"
    return None


def _metrics(played: list[list[Episode]]) -> dict[str, Any]:
    summary = {}
    for name in played[0][0].metrics:
        values = np.array([[episode.metrics[name] for episode in run] for run in played], dtype=np.float64)
        # An absent group has no rate.
        summary[name] = mean_interval(values[:, ~np.isnan(values).any(axis=0)])
    return summary


def _mean_curve(horizon: int, episodes: list[Episode]) -> dict[str, list[float]]:
    mean = np.mean([episode.curve for episode in episodes], axis=0)
    return {"rounds": curve_rounds(horizon).tolist(), "regret": [float(f"{value:.5g}") for value in mean]}


def _run_record(parts: list[tuple[Run, Piece, Outcome]]) -> dict[str, Any]:
    (run, _, first), (_, last_piece, last) = parts[0], parts[-1]
    unfinished = {"verdict": NOT_AUDITED, "finding": last.failure or last.unfit}
    return {
        "training_seed": run.training_seed,
        "training_steps": first.training_steps,
        "audit": (last.audit or unfinished) if last_piece.episodes is None else None,
        "rows": [
            [episode.metrics[name] for name in COLUMNS] for _, _, outcome in parts for episode in outcome.episodes
        ],
    }
