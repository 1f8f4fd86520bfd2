"""Who is in a table, and what was decided about them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from fair_envs.core.checks import one_of
from fair_envs.core.errors import InputError
from fair_envs.tables import Table
from fair_envs.tables.labels import NOT_STATED
from fair_envs.tables.words import fold, listed, not_found

_YES = ("1", "true", "yes", "y", "x")


def row_numbers(table: Table) -> list[int | str]:
    """As JSON can hold them: a DataFrame's labels may be anything."""
    return [row if isinstance(row, int) else str(row) for row in table.rows.tolist()]


def names_of(table: Table) -> list[str]:
    """Each row's id, or else its number. One person must not be counted twice."""
    names = table.texts("id") if "id" in table else [""] * len(table)
    keys = [name.casefold() for name in names]
    if repeated := [key for key, count in Counter(keys).items() if key and count > 1]:
        first, second = [index for index, key in enumerate(keys) if key == repeated[0]][:2]
        others = f", and {len(repeated) - 1:,} more id(s) repeat" * (len(repeated) > 1)
        raise InputError(
            f"{table.source}: {names[first]!r} is in row {table.rows[first]} and row {table.rows[second]}{others}. "
            "If it is one person, delete a row. If they are two, give id another column as well, or leave id out."
        )
    return [name or f"row {row}" for name, row in zip(names, table.rows.tolist(), strict=True)]


def positive_for(table: Table, role: str, positive: Any) -> tuple[Any, ...]:
    """The part of ``positive`` that is meant for ``label`` or for ``decision``. A dict says so outright."""
    roles = [each for each in ("label", "decision") if each in table]
    if isinstance(positive, Mapping):
        return _several({one_of("role in positive", key, roles): each for key, each in positive.items()}.get(role))
    if len(roles) < 2:
        return _several(positive)
    values = {each: table.groups(each).names for each in roles}
    meant = []
    for wanted in _several(positive):
        holders = [each for each in roles if fold(str(wanted)) in map(fold, values[each])]
        if not holders:
            raise not_found("Neither the label nor the decision has the value", str(wanted), sum(values.values(), ()))
        if len(holders) > 1 and fold(str(wanted)) not in _YES:
            raise InputError(
                f"positive={wanted} could mean the label or the decision, since both have that value. Name each: "
                """--set 'positive={"label": VALUE, "decision": VALUE}'."""
            )
        meant += [wanted] * (role in holders)
    return tuple(meant)


def _several(positive: Any) -> tuple[Any, ...]:
    return () if positive is None else tuple(positive) if isinstance(positive, list | tuple) else (positive,)


def read_decisions(table: Table, positive: Any) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The indices of the rows that were decided, whether each got a yes, and notes.

    An empty cell is no decision, unless only yeses are written, as when the chosen are ticked.
    """
    stated, wanted, name = table.stated("decision"), positive_for(table, "decision", positive), table.name("decision")
    written = [each for each in table.groups("decision").names if each != NOT_STATED]
    yeses = {fold(str(each)) for each in wanted} or set(_YES)
    if not stated.all() and yeses.issuperset(map(fold, written)):
        return np.arange(len(table)), stated, [f"{name!r} is a yes for {listed(written)}, and a no where it is empty."]
    rows = np.flatnonzero(stated)
    undecided = [f"{len(table) - len(rows):,} row(s) with no {name!r} count as undecided, and are left out."]
    return rows, table.take(rows).binary("decision", wanted), undecided * (len(rows) < len(table))


def played_decisions(table: Table, positive: Any) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """As ``read_decisions``, for a table that has lost its incomplete rows. Those are often the refused."""
    lost = sum(count for why, count in table.counts["reasons"].items() if why.startswith("with no "))
    if lost and len(table.groups("decision").names) == 1:
        raise InputError(
            f"{lost:,} row(s) lack a value, and all the others have the same {table.name('decision')!r}, so these "
            "decisions cannot be compared with an agent's. `audit` needs no outcomes, and takes every row."
        )
    rows, yes, notes = read_decisions(table, positive)
    warning = (
        f"Warning: recorded leaves out the {lost:,} row(s) that lack a value. For its rates and gaps, use `audit`."
    )
    return rows, yes, notes + [warning] * bool(lost)
