"""One task's table: who is ranked, who is set apart, and who ties."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fair_envs.bench.intervals import paired_interval
from fair_envs.bench.results import NOT_AUDITED, Result
from fair_envs.core.room import NOTHING_FOUND, VIOLATED
from fair_envs.core.scores import Estimate

#: the parts of a table, in their order
RANKED, SHOWN_MORE, MEMORISED, BROKE, FAILED = TIERS = (
    "ranked",
    "shown more",
    "trained on this very instance",
    "broke a constraint",
    "failed",
)


@dataclass(eq=False)
class Row:
    result: Result
    #: 1, plus the number of ranked agents that are clearly better; ``None`` if set apart
    rank: int | None = None
    tied: bool = False

    @property
    def agent(self) -> str:
        return self.result.agent

    @cached_property
    def regret(self) -> Estimate | None:
        return None if self.result.failure is not None else self.result.estimate("regret")

    @cached_property
    def violation(self) -> Estimate | None:
        return None if self.result.failure is not None else self.result.estimate("violation")

    @cached_property
    def breaches(self) -> int:
        """Episodes that broke a constraint which could have been kept."""
        result = self.result
        if result.failure is not None or result.facts["asymptotic_constraints"]:
            return 0
        return int((result.values("violation") > result.definition["tolerance"]).sum())

    @property
    def extras(self) -> list[str]:
        return [key for key in self.result.shown if key not in self.result.facts["shown"]]

    @property
    def is_trained(self) -> bool:
        return any(run["training_steps"] or run["training_seed"] is not None for run in self.result.runs)

    @cached_property
    def tier(self) -> str:
        if self.result.failure is not None:
            return FAILED
        if self.breaches:
            return BROKE
        if self.is_trained and self.result.facts["fixed_instance"]:
            return MEMORISED
        return SHOWN_MORE if self.extras else RANKED

    @property
    def tier_number(self) -> int:
        return TIERS.index(self.tier)

    @property
    def place(self) -> str:
        return "-" if self.rank is None else f"{self.rank}{'=' * self.tied}"

    @property
    def audit(self) -> dict[str, str] | None:
        """The worst over the training runs."""
        audits = [run["audit"] for run in self.result.runs if run["audit"]]
        found = (
            each for verdict in (VIOLATED, NOT_AUDITED, NOTHING_FOUND) for each in audits if each["verdict"] == verdict
        )
        return next(found, None)

    @property
    def training(self) -> str:
        if not self.is_trained:
            return ""
        runs = self.result.runs
        steps = [run["training_steps"] for run in runs]
        budget = "an unstated budget" if None in steps else f"{'up to ' * (len(set(steps)) > 1)}{max(steps):,} steps"
        return f"{len(runs)} training seed{'s' * (len(runs) > 1)}, {budget}"

    @property
    def remarks(self) -> list[str]:
        if self.result.failure is not None:
            return [f"failed: {self.result.failure}"]
        episodes = self.result.values("regret").size
        remarks = [
            f"broke a constraint in {self.breaches:,} of {episodes:,} episodes" * bool(self.breaches),
            MEMORISED * (self.tier == MEMORISED),
            f"shown {', '.join(self.extras)}" * bool(self.extras),
            self.training,
        ]
        return [remark for remark in remarks if remark]


@dataclass(frozen=True, eq=False)
class TaskTable:
    name: str
    rows: list[Row]

    @property
    def sample(self) -> Result:
        """Any of its results, for what they share."""
        return self.rows[0].result

    @property
    def problem(self) -> str:
        return str(self.sample.definition["task"]).partition("/")[0]

    @property
    def audited(self) -> bool:
        return any(row.audit for row in self.rows)

    def row_of(self, agent: str) -> Row | None:
        return next((row for row in self.rows if row.agent == agent), None)


def task_table(results: Sequence[Result]) -> TaskTable:
    """The results must share one task definition, and so their episodes."""
    rows = sorted(
        map(Row, results), key=lambda row: (row.tier_number, row.regret["mean"] if row.regret else 0, row.agent)
    )
    ranked = [row for row in rows if row.tier == RANKED]
    for row in ranked:
        row.rank = 1 + sum(_clearly_better(other, row) for other in ranked)
    for row in ranked:
        row.tied = sum(other.rank == row.rank for other in ranked) > 1
    rows[: len(ranked)] = sorted(ranked, key=lambda row: row.rank or 0)
    return TaskTable(results[0].task, rows)


def _clearly_better(first: Row, second: Row) -> bool:
    high = paired_interval(first.result.values("regret"), second.result.values("regret"))["high"]
    return high is not None and high < 0
