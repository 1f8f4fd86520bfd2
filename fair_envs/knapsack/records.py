"""The decisions that a labelled table records: their audit, and their row beside the agents."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fair_envs.core.batch import Metrics
from fair_envs.core.checks import number, one_of
from fair_envs.core.errors import InputError
from fair_envs.core.room import OwnTable
from fair_envs.knapsack.accounts import fairness_metrics, violation
from fair_envs.knapsack.criteria import CRITERIA, PARITY
from fair_envs.knapsack.labelled import ROLES, read_contexts, read_labelled
from fair_envs.knapsack.regression import fit_logistic, sigmoid
from fair_envs.knapsack.state import ACCOUNT
from fair_envs.records.decisions import played_decisions, positive_for, read_decisions
from fair_envs.records.findings import DecisionFindings, audit_decisions
from fair_envs.records.passed_over import Ranking
from fair_envs.records.rates import Z_95
from fair_envs.tables import Table, read_table

DEFAULT_TOLERANCE = 0.05


def audit_records(settings: Mapping[str, Any]) -> DecisionFindings:
    """``settings`` are ``data``, ``columns`` with a ``decision``, ``where``, ``positive``, and a gap's limit."""
    if settings.get("data") is None:
        raise InputError(
            "This audit checks recorded decisions: give --data FILE with --column decision= and group=. "
            "`fair-envs run` reports an agent's violations exactly."
        )
    for name in settings:
        one_of("argument of the audit", name, ("data", "columns", "where", "positive", "criterion", "tolerance"))
    # The refused often have no label, and leaving them out would change the selection rates.
    optional, positive = [role for role in ROLES if role != "stratum"], settings.get("positive")
    whole = read_table(settings["data"], settings.get("columns"), settings.get("where"), ROLES, tuple(optional))
    whole.require("decision", "group")
    rows, yes, notes = read_decisions(whole, positive)
    table, labels, ranking = whole.take(rows), None, None
    if "label" in table:
        wanted, known = positive_for(whole, "label", positive), np.flatnonzero(table.stated("label"))
        labels = np.full(len(table), np.nan)
        labels[known] = table.take(known).binary("label", wanted)
        ranking = _ranking(table, labels) if "features" in table else None
    findings = audit_decisions(table, yes, labels, ranking, [*whole.notes, *notes])
    tolerances = _tolerances(settings.get("criterion"), settings.get("tolerance"))
    if absent := tolerances.keys() - findings.gaps.keys():
        raise InputError(f"{min(absent)} cannot be counted: it needs two groups and, but for {PARITY}, a label column.")
    return replace(findings, tolerances=tolerances)


def _tolerances(criterion: Any, tolerance: Any) -> dict[str, float]:
    by_name = tolerance if isinstance(tolerance, Mapping) else {}
    named = criterion if isinstance(criterion, list | tuple) else [criterion] if criterion else []
    common = DEFAULT_TOLERANCE if tolerance is None or by_name else tolerance
    names = [*named, *by_name] or [PARITY] * (tolerance is not None)
    return {one_of("criterion", name, CRITERIA): number("tolerance", by_name.get(name, common), 0) for name in names}


def _ranking(table: Table, labels: np.ndarray) -> Ranking | None:
    """The group is no feature here: two people who differ only in it are alike."""
    rows = np.flatnonzero(table.stated("features"))
    if not (known := ~np.isnan(labels[rows])).any():
        return None
    ranked = table.take(rows)
    features = np.column_stack([np.ones(len(rows)), read_contexts(ranked)])
    seen = features if known.all() else features[known]
    scores = features @ fit_logistic(seen, labels[rows][known], 1.0)
    chances = sigmoid(scores[known])
    covariance = np.linalg.inv((seen.T * (chances * (1 - chances))) @ seen + np.eye(features.shape[1]))
    margins = Z_95 * np.sqrt(np.einsum("ij,ij->i", features @ covariance, features))
    method = "Ranges: the 95% interval of a row's chance of a positive label, by a logistic fit to the features."
    low, high = (sigmoid(scores + side)[:, None].round(3) for side in (-margins, margins))
    return Ranking(rows, low, high, method, False, ranked.groups("stratum").indices if "stratum" in table else None)


def own_table(settings: Mapping[str, Any]) -> OwnTable:
    table = read_labelled(settings["data"], settings.get("columns"), settings.get("where"))
    own = OwnTable(
        rows=len(table),
        length=len(table),
        unit="rows",
        refit=lambda rng: table.take(rng.integers(len(table), size=len(table))),
        refits="fits to rows redrawn from the table",
    )
    if "decision" not in table:
        return own
    rows, yes, notes = played_decisions(table, settings.get("positive"))
    groups, labels = (
        table.groups("group"),
        table.binary("label", positive_for(table, "label", settings.get("positive"))),
    )
    strata = table.groups("stratum").indices if "stratum" in table else np.zeros(len(table), dtype=np.int64)
    counts = np.zeros(((strata.max() + 1) * len(groups.names), 2, 2), dtype=np.int64)
    np.add.at(counts, ((strata * len(groups.names) + groups.indices)[rows], yes * 1, labels[rows] * 1), 1)
    notes.append(
        f"recorded: the {len(rows):,} real decisions against their real labels, scaled to the horizon. The deciders "
        "may have known more than the features, so their regret can be negative."
    )
    return replace(own, recorded=partial(_recorded, counts, settings.get("reject_reward")), notes=tuple(notes))


def _recorded(counts: np.ndarray, reject_reward: float | None, batch: Any) -> Metrics:
    """``counts`` is (kinds, decision, label)."""
    pay = np.array([[1, 0] if reject_reward is None else [reject_reward] * 2, [0, 1]])
    mean = float((counts * pay).sum() / counts.sum())
    costs, rounds = batch.costs, int(counts.sum())
    accounts = np.zeros(len(costs.limits), ACCOUNT)
    accounts["ledger"] = np.tensordot(counts, costs.tables(costs.scenario.instance.masses[None])[0], 3)
    accounts["rounding"] = 1e-9 * rounds
    regret = batch.horizon * (batch.oracle(0).value - mean)
    return {
        "reward": batch.horizon * mean,
        "regret": regret,
        "realised_regret": regret,
        "violation": violation(costs, batch.counted, rounds, accounts, counts) * batch.horizon / rounds,
        "mean_reward": mean,
        **fairness_metrics(costs, counts, accounts, np.zeros(0), None),
    }
