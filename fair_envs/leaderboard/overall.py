"""Standings over a set of tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fair_envs.bench.entrants import FLOOR
from fair_envs.core.scores import Estimate
from fair_envs.leaderboard.aggregates import normalised_iqm, probability_of_improvement
from fair_envs.leaderboard.standings import BROKE, FAILED, RANKED, TIERS, TaskTable


@dataclass(frozen=True)
class OverallRow:
    agent: str
    #: ``None`` unless it has a score, within the constraints, on every task
    score: Estimate | None
    #: why it is set apart
    remarks: list[str]


@dataclass(frozen=True)
class Overall:
    title: str
    tasks: list[str]
    #: tasks on which ``random`` is missing or no worse than the oracle, so that they have no scale
    left_out: list[str]
    rows: list[OverallRow]
    #: (agent, rival) -> the chance that the agent does better, among those not set apart
    improvement: dict[tuple[str, str], Estimate]

    @property
    def ranked(self) -> list[str]:
        return [row.agent for row in self.rows if not row.remarks]


def overall(title: str, tables: Sequence[TaskTable]) -> Overall:
    floors = {table: floor for table in tables if (floor := _floor(table)) is not None}
    rows, regrets = [], {}
    for agent in dict.fromkeys(row.agent for table in floors for row in table.rows):
        own = [row for table in floors if (row := table.row_of(agent))]
        tiers = [row.tier for row in own]
        remarks = [f"played {len(own)} of {len(floors)} tasks"] * (len(own) < len(floors))
        scored = not remarks and BROKE not in tiers and FAILED not in tiers
        remarks += [f"{tier} on {tiers.count(tier)} task(s)" for tier in TIERS if tier in tiers and tier != RANKED]
        if scored:
            regrets[agent] = [row.result.values("regret") for row in own]
        rows.append(OverallRow(agent, normalised_iqm(regrets[agent], [*floors.values()]) if scored else None, remarks))
    rows.sort(
        key=lambda row: (bool(row.remarks), row.score is None, -(row.score["mean"] or 0) if row.score else 0, row.agent)
    )
    improvement = {}
    for first, second in combinations([row.agent for row in rows if not row.remarks], 2):
        improvement[first, second] = chance = probability_of_improvement(regrets[first], regrets[second])
        mean, low, high = (1 - (chance[key] or 0) for key in ("mean", "high", "low"))
        improvement[second, first] = {"mean": mean, "low": low, "high": high}
    left_out = [table.name for table in tables if table not in floors]
    return Overall(title, [table.name for table in floors], left_out, rows, improvement)


def _floor(table: TaskTable) -> np.ndarray | None:
    row = table.row_of(FLOOR)
    if row is None or row.regret is None or (row.regret["low"] or 0) <= 0:
        return None
    return row.result.values("regret").mean(axis=0)
