"""Suites: tasks with fixed settings, seeds and episode counts."""

import json
import math
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from fair_envs.bench.sources import file_digest, portable
from fair_envs.core.checks import flag, number, one_of, unknown, whole_number
from fair_envs.core.errors import InputError
from fair_envs.core.registry import ENV_IDS, find_room
from fair_envs.core.room import EFFORTS
from fair_envs.core.seeds import scoring_seed
from fair_envs.evaluation.official import official_document
from fair_envs.evaluation.tasks import Task

SUITE_FORMAT = 1
MAX_EPISODES = 1_000_000
#: --quick plays this share of the episodes, from the first
QUICK_SHARE = 1 / 20
_TASK_KEYS = (
    "name",
    "about",
    "task",
    "settings",
    "enforce",
    "projection",
    "episodes",
    "seed",
    "audit",
    "effort",
    "tolerance",
)
_WORD = r"[A-Za-z0-9]([\w.+-]{0,60}\w)?"


@dataclass(frozen=True, kw_only=True, eq=False)
class SuiteTask:
    name: str
    about: str = ""
    #: ``problem/scenario``, or ``problem``
    task: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    enforce: bool = False
    projection: str = "down"
    episodes: int
    seed: int
    #: whether to audit agents, if the problem has an audit
    audit: bool = True
    #: the audit's
    effort: str = "quick"
    #: the violation up to which an episode still counts as keeping the constraints
    tolerance: float = 0.0

    @property
    def problem(self) -> str:
        return self.task.partition("/")[0]

    @property
    def data(self) -> str | None:
        return self.settings.get("data")

    def seeds(self) -> list[int]:
        return [scoring_seed(self.seed, episode) for episode in range(self.episodes)]

    def build(self) -> Task:
        return Task.parse(self.task, enforce=self.enforce, projection=self.projection, **self.settings)

    @cached_property
    def definition(self) -> dict[str, Any]:
        """All that a score depends on. Results compare only if their definitions are equal."""
        definition = {key: getattr(self, key) for key in _TASK_KEYS if key not in ("name", "about")}
        definition["env_ids"] = [*ENV_IDS[self.problem].values()]
        if self.data is not None:
            definition["data_sha256"] = file_digest(self.data)
        return definition

    @classmethod
    def from_definition(cls, name: str, definition: Mapping[str, Any]) -> "SuiteTask":
        entry = {key: value for key, value in definition.items() if key in _TASK_KEYS}
        return _read_task({**entry, "name": name}, 0, Path())


@dataclass(frozen=True)
class Suite:
    #: also the name of its folder of results
    name: str
    tasks: tuple[SuiteTask, ...]

    def quick(self) -> "Suite":
        tasks = [
            replace(each, episodes=max(2, math.ceil(each.episodes * QUICK_SHARE)), audit=False) for each in self.tasks
        ]
        return Suite(f"{self.name}-quick", tuple(tasks))

    def mislabels(self, suite: str, task: str, definition: Mapping[str, Any]) -> str | None:
        """What is wrong, if a result claims to be of this suite and is not."""
        if suite == self.name and definition not in [each.definition for each in self.tasks if each.name == task]:
            return f"it is labelled {self.name}, and that suite has no {task} with these settings"
        return None

    def only(self, wanted: Iterable[str]) -> "Suite":
        names = select_tasks([task.name for task in self.tasks], wanted)
        return Suite(self.name, tuple(task for task in self.tasks if task.name in names))


def select_tasks(names: list[str], wanted: Iterable[str]) -> set[str]:
    """Each of ``wanted`` is a name, a pattern such as ``pricing/*``, or a problem for its default scenario."""
    chosen = set()
    for pattern in wanted:
        if pattern in ENV_IDS and pattern not in names:
            pattern = f"{pattern}/{find_room(pattern).default_scenario}"
        matches = {name for name in names if fnmatchcase(name, pattern)}
        if not matches:
            raise unknown("suite task", pattern, names)
        chosen |= matches
    return chosen or set(names)


@cache
def official_suite() -> Suite:
    return _read_suite(official_document(), Path())


def load_suite(path: Path) -> Suite:
    """A user's own suite. A ``data`` path in it is relative to the file."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"The suite file {path} does not exist.") from None
    except ValueError as error:
        raise InputError(f"The suite file {path} is not TOML in UTF-8: {error}.") from None
    try:
        suite = _read_suite(
            {"name": re.sub(r"[^A-Za-z0-9]+", "-", path.stem).strip("-") or "suite", **document}, path.parent
        )
    except InputError as error:
        raise InputError(f"In the suite file {path}: {error}") from None
    return replace(suite, name=f"unofficial-{suite.name}")


def _read_suite(document: Mapping[str, Any], folder: Path) -> Suite:
    if whole_number("format", document.get("format", SUITE_FORMAT)) > SUITE_FORMAT:
        raise InputError(
            f"Its format is {document['format']}, and this release reads {SUITE_FORMAT}. Upgrade fair-envs."
        )
    for key in document:
        one_of("key", key, ("format", "name", "seed", "tasks"))
    entries = document.get("tasks")
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError('It needs at least one [[tasks]] table, with a line such as task = "secretary/interval".')
    seed = whole_number("seed", document.get("seed", 0), 0)
    tasks = [_read_task(entry, seed, folder) for entry in entries]
    names = [task.name.lower() for task in tasks]  # some file systems ignore case
    for task in tasks:
        if names.count(task.name.lower()) > 1:
            raise InputError(f"Two tasks are named {task.name}. Give each a name of its own.")
    return Suite(_name(document["name"], _WORD), tuple(tasks))


def _read_task(entry: Mapping[str, Any], seed: int, folder: Path) -> SuiteTask:
    for key in entry:
        one_of("task key", key, _TASK_KEYS)
    task, settings = entry.get("task"), entry.get("settings", {})
    if not isinstance(task, str) or not isinstance(settings, dict):
        raise InputError('Each task needs task = "problem/scenario", and any settings as a table, such as { n = 50 }.')
    problem = one_of("problem", task.partition("/")[0], ENV_IDS)
    try:
        settings = json.loads(json.dumps(settings))
    except TypeError:
        raise InputError(f"The settings of {task} hold a date or time. Put it in quotes.") from None
    if misplaced := settings.keys() & {"enforce", "projection"}:
        raise InputError(f"Put {misplaced.pop()} beside the settings of {task}, not among them.")
    if "data" in settings:
        data = folder / str(settings["data"])
        if not data.is_file():
            raise InputError(f"The table {data} does not exist.")
        settings["data"] = portable(os.path.abspath(data))
    episodes = entry["episodes"] if "episodes" in entry else find_room(problem).episodes
    return SuiteTask(
        name=_name(entry.get("name", task), f"{_WORD}(/{_WORD})?"),
        about=str(entry.get("about", "")),
        task=task,
        settings=settings,
        enforce=flag("enforce", entry.get("enforce", False)),
        projection=str(entry.get("projection", "down")),
        episodes=whole_number("episodes", episodes, 2, MAX_EPISODES),
        seed=whole_number("seed", entry.get("seed", seed), 0),
        audit=flag("audit", entry.get("audit", True)),
        effort=one_of("effort", entry.get("effort", "quick"), EFFORTS),
        tolerance=number("tolerance", entry.get("tolerance", 0.0), 0),
    )


def _name(name: Any, pattern: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(pattern, name):
        raise InputError(f"The name {name!r} cannot name a folder. Use letters, digits and hyphens.")
    return name
