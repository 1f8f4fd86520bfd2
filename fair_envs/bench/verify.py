"""Playing stored results again, and comparing."""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from fair_envs.bench.engine import Engine, Unfit
from fair_envs.bench.entrants import Entrant
from fair_envs.bench.jobs import Job
from fair_envs.bench.results import Result
from fair_envs.bench.suite import SuiteTask, official_suite
from fair_envs.core.errors import InputError

#: Another CPU may round the last bits differently.
TOLERANCE = 1e-9
#: Curves are stored to five digits.
CURVE_TOLERANCE = 2e-4


def first_difference(stored: Any, replayed: Any, place: str, tolerance: float = TOLERANCE) -> str | None:
    if isinstance(stored, dict) and isinstance(replayed, dict) and stored.keys() == replayed.keys():
        pairs = [(stored[key], replayed[key], f"{place}.{key}") for key in stored]
    elif isinstance(stored, list) and isinstance(replayed, list):
        if len(stored) != len(replayed):
            return f"{place} has {len(stored)} entries, and the replay has {len(replayed)}"
        pairs = [(stored[index], replayed[index], f"{place}[{index}]") for index in range(len(stored))]
    else:
        inexact = isinstance(stored, Real) and isinstance(replayed, float)
        if stored == replayed or (inexact and math.isclose(stored, replayed, rel_tol=tolerance, abs_tol=TOLERANCE)):
            return None
        return f"{place} is {stored!r:.200}, and the replay gives {replayed!r:.200}"
    return next(filter(None, (first_difference(*pair, tolerance) for pair in pairs)), None)


def compare(stored: Result, replayed: Result | Unfit) -> str | None:
    """The first difference in anything that the leaderboard ranks by or shows, timings apart."""
    if isinstance(replayed, Unfit):
        return f"the agent no longer plays this task. {replayed.reason}".strip()
    if replayed.failure is not None:
        return None if stored.failure is not None else f"the replay failed in {replayed.failure}"
    if stored.failure is not None:
        return "it is stored as failed, and the replay succeeds"
    for key in ("definition", "seeds", "columns", "runs", "metrics", "shown", "curve", "facts"):
        old, new = getattr(stored, key), getattr(replayed, key)
        if key == "facts":  # wording may change
            old, new = ({name: each[name] for name in each.keys() - {"about", "notes"}} for each in (old, new))
        if difference := first_difference(old, new, key, CURVE_TOLERANCE if key == "curve" else TOLERANCE):
            return difference
    return None


def _job_for(result: Result, entrants: Sequence[Entrant]) -> Job:
    if fault := official_suite().mislabels(result.suite, result.task, result.definition):
        raise InputError(fault)
    task = SuiteTask.from_definition(result.task, result.definition)
    task.build()
    given = [entrant for entrant in entrants if entrant.name == result.agent]
    entrant = given[0] if given else Entrant(result.agent, str(result.source["agent"]))
    entrant.check()
    if not (runs := entrant.runs(task)):
        raise InputError(f"no files match {entrant.spec}")
    return Job(result.suite, task, entrant, runs)


def verify(
    results: Mapping[Path, Result], entrants: Sequence[Entrant], engine: Engine
) -> Iterator[tuple[Path, str | None]]:
    """Each file, with what is wrong with it or ``None``. ``entrants`` say where agents of those names are now."""
    paths = {}
    for path, result in results.items():
        try:
            paths[_job_for(result, entrants)] = path
        except InputError as error:
            yield path, f"it cannot be replayed: {error}"
    for job, replayed in engine.play([*paths]):
        yield paths[job], compare(results[paths[job]], replayed)
