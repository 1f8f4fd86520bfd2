"""What an episode reports of its fairness: the ledger that is constrained, and the gap that a reader would count."""

import numpy as np

from fair_envs.core.batch import Metrics
from fair_envs.core.errors import InputError
from fair_envs.core.state import Records
from fair_envs.knapsack.costs import Costs
from fair_envs.knapsack.criteria import counted_gap
from fair_envs.knapsack.guard import can_bound_gap

#: rounds times outcomes
MAX_WINDOW_CELLS = 20_000_000


def what_is_bounded(costs: Costs, counted: bool) -> tuple[str, ...]:
    """A note to stand beside the figures."""
    if not costs.tolerances:
        return ()
    if counted:
        note = "The tolerance limits gap/, the gap between the groups' counted rates. It does not limit ledger/."
    else:
        note = (
            "The tolerance limits ledger/, which divides by each group's expected size. It does not limit gap/, the "
            "gap between the counted rates, which can pass it even under enforcement."
        ) + " The setting counted=true limits gap/ instead." * can_bound_gap(costs)
    halved = " Here a tolerance stands for twice as wide a gap, as in the paper."
    return (note + halved * (costs.gap_limits != costs.tolerances),)


def new_history(rows: int, rounds: int, outcomes: int) -> np.ndarray:
    if rounds * outcomes > MAX_WINDOW_CELLS:
        raise InputError(f"window keeps every round, so horizon may be at most {MAX_WINDOW_CELLS // outcomes:,} here.")
    return np.zeros((rows, rounds), dtype=np.int32)


def _by_stratum(costs: Costs, counts: np.ndarray) -> np.ndarray:
    return counts.reshape(-1, len(costs.scenario.instance.group_names), *counts.shape[1:])


def violation(costs: Costs, counted: bool, horizon: int, accounts: Records, counts: np.ndarray) -> float:
    """The largest overspend. Before the end, only what has passed the whole episode's allowance counts."""
    rounds = counts.sum()
    excess = accounts["ledger"] + accounts["lost"] - np.maximum(rounds * costs.limits, horizon * costs.limits)
    overspends = np.where(excess > accounts["rounding"], excess, 0.0).tolist()
    if counted:
        del overspends[len(costs.budgets) :]
        for criterion, limit in costs.gap_limits.items():
            gap = counted_gap(criterion, costs.rates[criterion], _by_stratum(costs, counts))
            overspends.append(
                float(rounds * gap - horizon * limit) if rounds * gap > horizon * (limit + 1e-15) else 0.0
            )
    return max(overspends, default=0.0)


def _figure(value: np.ndarray | float) -> float | None:
    return None if np.isnan(value) else float(value)


def fairness_metrics(
    costs: Costs, counts: np.ndarray, accounts: Records, history: np.ndarray, window: int | None
) -> Metrics:
    instance = costs.scenario.instance
    rounds, counts, ledger = counts.sum(), _by_stratum(costs, counts), accounts["ledger"] + accounts["lost"]
    # A ledger that meets its limit exactly must not show a last digit above it.
    at_limit = np.abs(ledger - rounds * costs.limits) <= accounts["rounding"]
    per_round = np.where(at_limit & (rounds > 0), costs.limits, ledger / (rounds or np.nan))
    families = np.array([each.family for each in costs.coordinates])
    metrics: Metrics = {f"spent/{name}": _figure(per_round[index]) for index, name in enumerate(costs.budgets)}
    if window:
        running = np.zeros((len(history) + 1, counts.size), dtype=np.int32)
        running[np.arange(len(history)) + 1, history] = 1
        running = running.cumsum(axis=0, dtype=np.int32)
        windows = (running[window:] - running[:-window]).reshape(-1, *counts.shape)
    for criterion, rates in costs.rates.items():
        metrics[f"ledger/{criterion}"] = _figure(per_round[families == criterion].max())
        metrics[f"gap/{criterion}"] = _figure(counted_gap(criterion, rates, counts))
        if window:
            metrics[f"window_gap/{criterion}"] = _figure(
                np.fmax.reduce(counted_gap(criterion, rates, windows), initial=np.nan)
            )
    for name, by_action in zip(instance.group_names, counts.sum(axis=(0, 3)), strict=True):
        metrics[f"rate/{name}"] = _figure(by_action[1:].sum() / (by_action.sum() or np.nan))
    return metrics
