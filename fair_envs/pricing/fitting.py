"""A market fitted to recorded prices and quantities, by least squares per segment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fair_envs.core.checks import number
from fair_envs.core.errors import InputError
from fair_envs.core.room import OwnTable
from fair_envs.pricing.instance import Instance, Line, check_prices
from fair_envs.pricing.markets import Market

MIN_ROWS, FEW_ROWS = 3, 10


@dataclass(frozen=True)
class Fit:
    name: str
    line: Line
    rows: int
    r_squared: float
    #: the standard deviation of the residuals, and the standard error of the slope
    noise: float
    slope_error: float
    prices: tuple[float, float]

    @classmethod
    def of(cls, name: str, prices: np.ndarray, quantities: np.ndarray) -> "Fit":
        leave_out = "Leave it out with --where, or merge it with another."
        if len(prices) < MIN_ROWS:
            raise InputError(f"Segment {name!r} has {len(prices)} row(s), and a fit needs {MIN_ROWS}. {leave_out}")
        if np.ptp(prices) == 0:
            raise InputError(f"The price of segment {name!r} never varies, so its demand cannot be fitted. {leave_out}")
        centred, spread = prices - prices.mean(), quantities - quantities.mean()
        slope = float(centred @ spread / (centred @ centred))
        if slope >= 0:
            raise InputError(
                f"The demand of segment {name!r} {'rises' if slope else 'does not fall'} with price (slope "
                f"{slope:.4g}), so it has no best price. Something else, such as the season, may drive both. "
                f"{leave_out}"
            )
        squares = float(((spread - slope * centred) ** 2).sum())
        noise = math.sqrt(squares / (len(prices) - 2))
        line = Line(float(quantities.mean() - slope * prices.mean()), slope)
        seen = (float(prices.min()), float(prices.max()))
        return cls(
            name,
            line,
            len(prices),
            1 - squares / float(spread @ spread),
            noise,
            noise / math.sqrt(centred @ centred),
            seen,
        )

    def describe(self, unit_cost: float) -> list[str]:
        best, (low, high) = self.line.best_price(unit_cost), self.prices
        lines = [
            f"{self.name}: quantity = {_figure(self.line.intercept)} - {_figure(-self.line.slope)} x price "
            f"(slope ± {_figure(self.slope_error)}, R² {self.r_squared:.2f}, {self.rows:,} rows); best price "
            f"{_figure(best)}."
        ]
        if not low <= best <= high:
            lines.append(f"Warning: the best price of {self.name!r} is outside the prices seen, {low:g} to {high:g}.")
        if self.rows < FEW_ROWS:
            lines.append(f"Warning: only {self.rows} rows for {self.name!r}. A fit to so few is largely chance.")
        if -self.line.slope < 2 * self.slope_error:
            lines.append(f"Warning: the slope of {self.name!r} is within two standard errors of 0.")
        return lines


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _rounded(value: float, direction: Any) -> float:
    """To two significant digits."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1) if value else 1.0
    return float(f"{direction(round(value / unit, 9)) * unit:.2g}")


def default_list_price(highest: float) -> float:
    return _rounded(highest, math.ceil)


def fitted_market(
    fits: list[Fit],
    name: str,
    notes: tuple[str, ...],
    list_price: float | None,
    min_price: float | None,
    unit_cost: float | None,
) -> Market:
    cost = number("unit_cost", unit_cost or 0, 0)
    lines = [*notes, "Demand is fitted by least squares, which shows association and not cause."]
    lines += [line for fit in fits for line in fit.describe(cost)]
    first_to_stop = min(fits, key=lambda fit: fit.line.best_price())
    last_sale = 2 * first_to_stop.line.best_price()
    stop = f"the fitted demand of {first_to_stop.name!r} reaches 0 at the price {last_sale:.4g}"
    if list_price is None:
        list_price = default_list_price(max(fit.prices[1] for fit in fits))
        if list_price > last_sale:
            list_price = _rounded(last_sale, math.floor)
            lines.append(f"Warning: {stop}, so no segment is offered more than {list_price:g}.")
    elif number("list_price", list_price) > last_sale:
        raise InputError(f"list_price={list_price:g} is too high: {stop}.")
    if min_price is None:
        min_price = _rounded(min(fit.prices[0] for fit in fits), math.floor)
    check_prices(list_price, min_price, cost)
    lines.append(f"list_price={list_price:g}, min_price={min_price:g}, unit_cost={cost:g}.")
    names, noise = [fit.name for fit in fits], [fit.noise for fit in fits]
    return Market(
        Instance([fit.line for fit in fits], names, list_price, min_price, cost, noise), name, None, tuple(lines)
    )


def fit_table(data: Any, columns: Any, where: Any) -> tuple[list[Fit], tuple[str, ...]]:
    from fair_envs.pricing.history import read_history

    history = read_history(data, columns, where)
    history.table.require(*["quantity"] * (history.quantities is None))
    assert history.quantities is not None
    members = {name: history.segments == index for index, name in enumerate(history.names)}
    fits = [Fit.of(name, history.prices[own], history.quantities[own]) for name, own in members.items()]
    return fits, (*history.table.notes, *history.notes)


def own_table(settings: Mapping[str, Any]) -> OwnTable:
    """The fit takes a row for one period of one segment, so the longest segment gives the table's length."""
    from fair_envs.pricing.history import read_history

    history = read_history(settings["data"], settings.get("columns"), settings.get("where"))
    table = history.table
    return OwnTable(
        rows=len(table),
        length=int(np.bincount(history.segments).max()),
        unit="periods",
        refit=lambda rng: table.take(rng.integers(len(table), size=len(table))),
        refits="fits to rows redrawn from the table",
    )
