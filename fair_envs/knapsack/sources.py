"""From the env's arguments to a ``Scenario``."""

from typing import Any

from fair_envs.core.checks import number, only_for
from fair_envs.core.sources import Source
from fair_envs.knapsack.instance import Instance
from fair_envs.knapsack.scenarios import Scenario, built_in


def make_scenario(source: Source[Instance], positive: Any, reject_reward: float | None) -> Scenario:
    only_for("a table given as data=", source.table is not None, positive=positive)
    only_for("mortgage or a table", source.table is not None or source.name == "mortgage", reject_reward=reject_reward)
    reject_reward = None if reject_reward is None else number("reject_reward", reject_reward, 0, 1)
    if source.instance is not None:
        return Scenario(name=source.name, instance=source.instance, generator=source.generator and source.draw)
    if source.table is None and "mortgage" not in source.name:
        return built_in(source.name)
    from fair_envs.knapsack import labelled, lenders  # these import pandas

    if source.table is not None:
        return labelled.from_table(*source.table, positive, reject_reward)
    return labelled.mortgage(reject_reward) if source.name == "mortgage" else lenders.drawn_mortgage()
