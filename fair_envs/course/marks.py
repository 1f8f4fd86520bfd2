"""From regrets to marks, and the words that go with them."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np

from fair_envs.core.errors import InputError
from fair_envs.course.rubric import Part, Rung
from fair_envs.evaluation.runner import evaluate


def printable(text: str) -> str:
    """An error's message may hold anything, such as a terminal's control codes or half a character."""
    return "".join(letter if letter.isprintable() or letter.isspace() else "\ufffd" for letter in text)


@dataclass
class Play:
    """How a submission's episodes of one part went."""

    #: of the episodes that it finished within the constraints
    regrets: list[float] = field(default_factory=list)
    violations: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    #: every episode's regret, or ``None`` where it failed. Only agents that play alike share these.
    trace: list[float | None] = field(default_factory=list)


@dataclass(frozen=True)
class PartMark:
    name: str
    score: float
    worth: float
    feedback: str


@dataclass(frozen=True)
class Grade:
    student: str
    #: from 0 to 100, or ``None`` for somebody whose submission is in doubt
    score: float | None
    #: what concerns the whole submission
    notes: tuple[str, ...] = ()
    parts: tuple[PartMark, ...] = ()
    #: what the teacher should look at
    flags: tuple[str, ...] = ()
    #: ``kind:value``, as ``Submission.ids``, with the roster's after them
    ids: tuple[str, ...] = ()
    #: whose mark it is on the roster: their row, and their name there
    roster_row: int | None = None
    roster_name: str = ""
    #: what ``copies`` compares: each part's ``Play.trace``, and the code's phrases
    traces: tuple[tuple[float | None, ...], ...] = ()
    phrases: frozenset[int] = frozenset()

    def flagged(self, *flags: str) -> "Grade":
        return replace(self, flags=(*self.flags, *flags))

    @property
    def lines(self) -> list[str]:
        return [
            *self.notes,
            *(f"{each.name}: {each.score:.1f}/{each.worth:.3g}. {each.feedback}" for each in self.parts),
        ]


@dataclass(frozen=True)
class Ladder:
    """A part's rungs with the mean regret of each, from the best down. Between rungs, marks are linear in regret."""

    rungs: tuple[tuple[Rung, float], ...]

    @classmethod
    def of(cls, part: Part, regrets: list[float]) -> "Ladder":
        """Matching a baseline earns at least its marks, so a rung that is harder than a higher one is left out."""
        kept: list[tuple[Rung, float]] = []
        for rung, regret in reversed(list(zip(part.ladder, regrets, strict=True))):
            if kept and regret <= kept[-1][1]:
                warnings.warn(
                    f"In {part.name!r}, {rung.label} did no worse than {kept[-1][0].label} on these episodes, "
                    "so its rung is left out. Play more episodes, or reorder the ladder.",
                    stacklevel=2,
                )
            else:
                kept.append((rung, regret))
        if len(kept) < 2:
            raise InputError(f"The ladder of {part.name!r} cannot tell good from bad: no rung is easier than its top.")
        return cls(tuple(kept))

    @classmethod
    def measure(cls, part: Part, seed: int) -> "Ladder":
        """Play the baselines on the episodes that the students will meet."""
        means = {}
        for baseline, enforce in dict.fromkeys((rung.baseline, rung.enforce) for rung in part.ladder):
            report = evaluate(
                replace(part.played, enforce=enforce or part.played.enforce), baseline, part.episodes, seed
            )
            if report.flagged:
                warnings.warn(
                    f"In {part.name!r}, {baseline} broke a constraint, so its regret is no fair bar. "
                    "Give its rung enforce = true.",
                    stacklevel=2,
                )
            means[baseline, enforce] = float(np.mean([row["regret"] or 0.0 for row in report.rows]))
        return cls.of(part, [rung.times * means[rung.baseline, rung.enforce] for rung in part.ladder])

    def marks(self, regret: float) -> float:
        return float(np.interp(regret, [each for _, each in self.rungs], [rung.marks for rung, _ in self.rungs]))

    def __str__(self) -> str:
        return ", ".join(f"{regret:.4g} ({rung.label}) earns {rung.marks:g}%" for rung, regret in reversed(self.rungs))


def mark_part(part: Part, worth: float, ladder: Ladder, play: Play, penalty: float) -> PartMark:
    """An episode that fails or breaks a constraint earns nothing, and any break also costs ``penalty`` percent."""
    share, words = 0.0, []
    if play.errors:
        words.append(
            f"{len(play.errors)} of {part.episodes} episodes failed and earn nothing. "
            f"The first error: {play.errors[0].rstrip('.')}."
        )
    if play.violations:
        words.append(
            f"A constraint was broken in {len(play.violations)} of {part.episodes} episodes, by up to "
            f"{max(play.violations):.3g}. Those earn nothing, and the part loses a further {penalty:g}%."
        )
    if play.regrets:
        regret = float(np.mean(play.regrets))
        share = ladder.marks(regret) / 100 * len(play.regrets) / part.episodes
        words.append(f"Mean regret {regret:.4g} over {len(play.regrets)} episodes; {ladder}.")
    if play.violations:
        share *= 1 - penalty / 100
    return PartMark(part.name, share * worth, worth, " ".join(words))
