"""Results files: one for each task and agent."""

import hashlib
import json
import os
import re
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from types import GenericAlias
from typing import Any, cast, get_origin

import numpy as np

from fair_envs.bench.intervals import mean_interval
from fair_envs.core.errors import InputError
from fair_envs.core.scores import Estimate

RESULT_FORMAT = 1
#: the figures that are kept for every episode
COLUMNS = ("reward", "regret", "violation")
NOT_AUDITED = "not audited"
_DRAFT_SUFFIX = ".draft"
_DRAFT_LIFE_SECONDS = 600


class BrokenResult(InputError):
    """The file is cut short, or is no results file."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """The fields are the file's keys, which docs/leaderboard.md describes."""

    suite: str
    task: str
    agent: str
    #: why the agent has no score, or ``None``
    failure: str | None
    metrics: dict[str, Estimate]
    shown: list[str]
    seconds_per_decision: float | None
    definition: dict[str, Any]
    facts: dict[str, Any]
    source: dict[str, Any]
    versions: dict[str, str]
    curve: dict[str, list[float]]
    seeds: list[int]
    columns: list[str]
    runs: list[dict[str, Any]]

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array([run["rows"] for run in self.runs], dtype=np.float64)

    def values(self, column: str) -> np.ndarray:
        """(training runs, episodes)"""
        return self._table[..., self.columns.index(column)]

    def estimate(self, column: str) -> Estimate:
        return mean_interval(self.values(column))

    def to_json(self) -> dict[str, Any]:
        return {"format": RESULT_FORMAT, **{each.name: getattr(self, each.name) for each in fields(self)}}


def result_path(folder: Path, suite: str, task: str, agent: str) -> Path:
    """Any name gives a file name that is safe and its own, also where case is ignored."""
    stem = re.sub(r"[^a-z0-9]+", "-", agent.lower()).strip("-")[:40]
    if stem != agent or re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem):
        stem = f"{stem}_{hashlib.sha256(agent.encode('utf-8', 'surrogatepass')).hexdigest()[:8]}"
    return folder / suite / task / f"{stem}.json"


def write_result(path: Path, result: Result) -> None:
    """The file is whole or absent, whenever the process dies and whoever else writes it."""
    lines = [f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in result.to_json().items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{_DRAFT_SUFFIX}")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as stream:
            stream.write("{\n" + ",\n".join(lines) + "\n}\n")
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sweep_drafts(folder: Path) -> None:
    """Remove what a killed run left. A young draft may belong to a run that is still writing."""
    for draft in folder.rglob(f".{'[0-9a-f]' * 32}{_DRAFT_SUFFIX}"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > _DRAFT_LIFE_SECONDS:
                draft.unlink()


def read_result(path: Path) -> Result:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise BrokenResult(f"{path} is cut short or damaged ({error}).") from None
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise BrokenResult(f"{path} is not a results file: it has no format number.")
    if document["format"] > RESULT_FORMAT:
        raise InputError(
            f"{path} has format {document['format']}, and this release reads up to {RESULT_FORMAT}. Upgrade fair-envs."
        )
    try:
        result = Result(**{each.name: document[each.name] for each in fields(Result)})
        _check(result)
    except KeyError as error:
        raise BrokenResult(f"{path} is not a whole results file: it lacks {error}.") from None
    except (TypeError, ValueError) as error:
        raise BrokenResult(f"{path} is damaged: {error}.") from None
    return result


def _check(result: Result) -> None:
    for each in fields(Result):
        kind = get_origin(each.type) if isinstance(each.type, GenericAlias) else each.type
        if not isinstance(getattr(result, each.name), cast(type, kind)):
            raise ValueError(f"{each.name} has the wrong type")
    needed = [
        (result.definition, ("task", "settings", "enforce", "episodes", "seed", "tolerance", "env_ids")),
        (result.facts, ("about", "horizon", "shown", "notes", "fixed_instance", "asymptotic_constraints")),
        (result.source, ("agent", "code", "files", "library")),
        *((run, ("training_seed", "training_steps", "audit", "rows")) for run in result.runs),
    ]
    for record, keys in needed:
        if missing := [key for key in keys if key not in record]:
            raise KeyError(missing[0])
    if result.failure is not None:
        return
    episodes = result.definition["episodes"]
    if not result.runs or {len(result.seeds), *(len(run["rows"]) for run in result.runs)} != {episodes}:
        raise ValueError(f"it should hold {episodes} episodes")
    if result._table.shape[2:] != (len(result.columns),) or not all(
        np.isfinite(result.values(name)).all() for name in COLUMNS
    ):
        raise ValueError("a row is not a list of finite numbers")
    if np.array(result.curve["rounds"], dtype=float).shape != np.array(result.curve["regret"], dtype=float).shape:
        raise ValueError("its curve is uneven")


def read_folders(folders: Iterable[Path]) -> tuple[dict[Path, Result], list[str]]:
    """Every results file under the folders, and a message for each file that cannot be read."""
    results, unreadable = {}, []
    for folder in folders:
        # macOS leaves a hidden ._NAME beside each file that it copies or zips.
        paths = [folder] if folder.is_file() else sorted(folder.rglob("[!.]*.json"))
        if not paths:
            raise InputError(f"There are no results in {folder}. Make some with: fair-envs bench --out {folder}")
        for path in paths:
            try:
                results[path] = read_result(path)
            except InputError as error:
                unreadable.append(str(error))
    return results, unreadable
