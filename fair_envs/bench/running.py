"""Bringing a folder of results up to date."""

from collections.abc import Callable, Sequence
from pathlib import Path

from fair_envs.bench.engine import Engine, Unfit
from fair_envs.bench.entrants import FLOOR, Entrant
from fair_envs.bench.jobs import Job
from fair_envs.bench.results import (
    BrokenResult,
    Result,
    read_result,
    result_path,
    sweep_drafts,
    write_result,
)
from fair_envs.bench.suite import Suite
from fair_envs.core.errors import InputError
from fair_envs.evaluation.agents import agents_for

Say = Callable[[str], None]


def read_entrants(texts: Sequence[str]) -> list[Entrant]:
    entrants = [*dict.fromkeys(map(Entrant.parse, texts))]
    names = [entrant.name for entrant in entrants]
    for entrant in entrants:
        entrant.check()
        if names.count(entrant.name) > 1:
            raise InputError(f"Two agents are named {entrant.name}. Give each a name of its own, as NAME=AGENT.")
        if entrant.name == FLOOR and entrant.spec != FLOOR:
            raise InputError(f"The name {FLOOR} is kept for the agent that scores are measured from. Choose another.")
    return entrants


def plan(suite: Suite, entrants: Sequence[Entrant], say: Say) -> list[Job]:
    """With no entrants, every registered agent plays."""
    jobs = []
    for task in suite.tasks:
        for entrant in entrants or [Entrant(name, name) for name in agents_for(task.problem)]:
            if entrant.is_for(task.problem):
                jobs.append(Job(suite.name, task, entrant, entrant.runs(task)))
    for entrant in entrants:
        if missing := [job.task.name for job in jobs if job.entrant is entrant and not job.runs]:
            say(f"Left out {entrant.name} on {', '.join(missing)}: no files match {entrant.spec}.")
    return [job for job in jobs if job.runs]


def run_suite(suite: Suite, entrants: Sequence[Entrant], folder: Path, engine: Engine, say: Say) -> list[Result]:
    """Play what is missing, changed or failed, and return the entrants' results, with those of ``random``."""
    folder.mkdir(parents=True, exist_ok=True)
    sweep_drafts(folder / suite.name)
    results = _complete(plan(suite, entrants, say), folder, engine, say)
    if entrants and all(entrant.name != FLOOR for entrant in entrants):
        # Only now is it known which tasks a user's file fits.
        played = Suite(
            suite.name, tuple(task for task in suite.tasks if any(each.task == task.name for each in results))
        )
        results += _complete(plan(played, [Entrant(FLOOR, FLOOR)], say), folder, engine, say)
    order = [task.name for task in suite.tasks]
    return sorted(results, key=lambda result: order.index(result.task))


def _complete(jobs: list[Job], folder: Path, engine: Engine, say: Say) -> list[Result]:
    paths = {job: result_path(folder, job.suite, job.task.name, job.entrant.name) for job in jobs}
    stored = {job: _stored(paths[job], say) for job in jobs}
    results = {job: result for job, result in stored.items() if result is not None and job.is_answered_by(result)}
    if results:
        say(f"Kept {len(results)} results that are up to date.")
    for job, result in engine.play([job for job in jobs if job not in results]):
        if isinstance(result, Unfit):
            if result.reason:
                say(f"Left out {job.label}: {result.reason}")
            if stored[job] is not None:
                say(f"Removed {paths[job]}: the agent has changed, and no longer plays this task.")
                paths[job].unlink(missing_ok=True)
            continue
        write_result(paths[job], result)
        results[job] = result
        say(f"Played {job.label}." if result.failure is None else f"FAILED {job.label}: {result.failure}")
    return [results[job] for job in jobs if job in results]


def _stored(path: Path, say: Say) -> Result | None:
    """A file of a later format is not ours to replace, so its error stops the run."""
    try:
        return read_result(path)
    except FileNotFoundError:
        return None
    except BrokenResult as error:
        say(f"{error} It will be played again.")
        return None
