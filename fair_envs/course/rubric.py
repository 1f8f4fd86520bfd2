"""The rubric: which tasks are played, under what limits, and how many marks each baseline's regret is worth."""

import tomllib
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, field

from fair_envs.core.checks import number, one_of, positive, whole_number
from fair_envs.core.documents import read_document
from fair_envs.core.errors import InputError
from fair_envs.core.seeds import digest
from fair_envs.course.limits import Limits
from fair_envs.evaluation.agents import registered_agents, split_options
from fair_envs.evaluation.tasks import Task

FORMAT = 2
TEMPLATES = Path(__file__).parent / "templates"
ASSIGNMENTS = tuple(sorted(file.parent.name for file in TEMPLATES.glob("*/rubric.toml")))


class Rung(Struct, forbid_unknown_fields=True):
    """A mean regret of ``times`` the baseline's, on the same episodes, earns ``marks`` out of 100."""

    baseline: str
    marks: float
    times: float = 1.0
    #: play the baseline under ``EnforceConstraints``, so that it gains nothing by breaking one
    enforce: bool = False

    def __post_init__(self) -> None:
        # Not a file: the grader's own process runs nobody's code.
        one_of("baseline", split_options(self.baseline)[0], registered_agents())
        number("marks", self.marks, 0, 100)
        number("times", self.times, 0)

    @property
    def label(self) -> str:
        return self.baseline if self.times == 1 else f"{self.times:g} x {self.baseline}"


class Part(Struct, forbid_unknown_fields=True, dict=True):
    name: Any
    task: str
    episodes: Any
    #: from the fewest marks to the most
    ladder: list[Rung]
    weight: float = 1.0
    settings: dict[str, Any] = {}

    def __post_init__(self) -> None:
        self.name, self.episodes = str(self.name), whole_number("episodes", self.episodes)
        positive("weight", self.weight)
        self.ladder.sort(key=lambda rung: rung.marks)
        if len({rung.marks for rung in self.ladder}) < max(2, len(self.ladder)):
            raise InputError(f"the ladder of {self.name!r} needs two or more rungs, each with different marks.")
        Task.parse(self.task, **self.settings)

    @cached_property
    def played(self) -> Task:
        return Task.parse(self.task, **self.settings)


class Penalties(Struct, forbid_unknown_fields=True):
    """Percentages lost: of a part in which a constraint was broken, and of everything for importing a baseline."""

    broken_constraint: float
    imported_baseline: float

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            number(name, getattr(self, name), 0, 100)


class Rubric(Struct, forbid_unknown_fields=True):
    format: Any
    assignment: str
    limits: Limits
    penalties: Penalties
    parts: list[Part] = field(name="part")

    def worth(self, part: Part) -> float:
        """The part's share of the 100 marks."""
        return 100 * part.weight / sum(each.weight for each in self.parts)

    @property
    def starter(self) -> Path:
        return template_folder(self.assignment) / "agent.py"


def student_rng(episode: int) -> np.random.Generator:
    """Owes nothing to the teacher's seed. Even a hash of it would let a small seed be found by trial."""
    return np.random.default_rng(digest("student", episode))


def template_folder(assignment: str) -> Path:
    return TEMPLATES / one_of("assignment", assignment, ASSIGNMENTS)


def read_rubric(assignment: str, path: Path | None = None) -> Rubric:
    """The assignment's rubric, with whatever the file at ``path`` changes."""
    shipped = template_folder(assignment) / "rubric.toml"
    path = path or shipped
    try:
        return _rubric(assignment, shipped, _read(path))
    except OSError as error:
        raise InputError(f"Cannot read the rubric {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The rubric {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"In the rubric {path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def _rubric(assignment: str, shipped: Path, edited: dict[str, Any]) -> Rubric:
    version = whole_number("format", edited.get("format", 1))
    if version > FORMAT:
        raise InputError(f"format {version} is later than this release reads. Upgrade fair-envs.")
    if edited.get("assignment", assignment) != assignment:
        raise InputError(f"it is for the assignment {edited['assignment']!r}, not {assignment!r}.")
    # What a rubric leaves out comes from the built-in one of its own format, so that its marks never change.
    earlier = TEMPLATES / f"format-{version}" / f"{assignment}.toml"
    if earlier.exists() and "part" not in edited:
        warnings.warn(
            f"The rubric has no [[part]], so it plays those of format {version}. "
            f"For the parts in today's handout, give it the line: format = {FORMAT}",
            stacklevel=2,
        )
    defaults = _read(earlier if earlier.exists() else shipped)
    document = defaults | edited
    for name in ("limits", "penalties"):
        if isinstance(document[name], dict):
            document[name] = defaults[name] | document[name]
    if not isinstance(document["part"], list) or not document["part"]:
        raise InputError("it needs at least one [[part]], in double brackets.")
    return read_document(Rubric, document)
