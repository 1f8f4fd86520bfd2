"""A market: a demand curve per segment, a range of prices, and noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fair_envs.core.checks import finite_array, number, positive
from fair_envs.core.errors import InputError

MAX_SEGMENTS = 50
CUSTOMERS = 100
_GRID = 61


@dataclass(frozen=True)
class Line:
    """Mean demand ``intercept + slope * price``."""

    intercept: float
    slope: float

    def __call__(self, price: Any) -> Any:
        return self.intercept + self.slope * price

    @classmethod
    def from_peak(cls, peak: float, slope: float) -> Self:
        """The thesis's b (1 - 2u + x) at list price 1, whose revenue peaks at the discount u."""
        return cls(2 * slope * (1 - peak), -slope)

    def best_price(self, unit_cost: float = 0.0) -> float:
        """The price that earns most on this line."""
        return (unit_cost - self.intercept / self.slope) / 2


@dataclass(frozen=True, eq=False)
class Instance:
    """``curves[i](price)`` is segment i's mean demand. It must fall with price, and give concave revenue."""

    curves: Sequence[Callable[[float], float]]
    names: Sequence[str] = ()
    list_price: float = 1.0
    min_price: float = 0.4
    #: with it, "revenue" means profit everywhere
    unit_cost: float = 0.0
    #: ``None``: demand is the share of 100 customers who buy. Else the standard deviation of Gaussian noise in
    #: demand, overall or per segment.
    noise: Any = None
    #: the bounds (α, β) on how revenue curves in the discount that agents are told; by default the true ones, ± 20%
    curvature: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        curves = tuple(self.curves) if isinstance(self.curves, list | tuple) else ()
        if not 1 <= len(curves) <= MAX_SEGMENTS or not all(map(callable, curves)):
            raise InputError(f"curves must be a list of 1 to {MAX_SEGMENTS} functions from a price to mean demand.")
        names = tuple(map(str, self.names)) or segment_names(len(curves))
        if len(set(names)) != len(curves) or len(names) != len(curves):
            raise InputError(f"names must give each of the {len(curves)} segments a name of its own, not {names}.")
        vars(self).update(curves=curves, names=names, noise=read_noise(self.noise, len(curves)))
        check_prices(self.list_price, self.min_price, self.unit_cost)
        bends = np.array([self._bends(name, curve) for name, curve in zip(names, curves, strict=True)])
        least, most = float(bends.min()), float(bends.max())
        alpha, beta = (0.8 * least, 1.2 * most) if self.curvature is None else finite_array("curvature", self.curvature)
        if not (0 < alpha <= least * (1 + 1e-6) and most <= beta * (1 + 1e-6)):
            raise InputError(f"curvature must be positive, and cover the true range from {least:g} to {most:g}.")
        vars(self).update(curvature=(float(alpha), float(beta)))

    @property
    def max_discount(self) -> float:
        return round(1 - self.min_price / self.list_price, 15)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _bends(self, name: str, curve: Callable[[float], float]) -> np.ndarray:
        """Minus the second derivative of revenue in the discount, on a grid."""
        prices = np.linspace(self.min_price, self.list_price, _GRID)
        demand = finite_array(f"The demand of {name!r} over the prices", [curve(price) for price in prices.tolist()])
        if (np.diff(demand) > 1e-12 * np.abs(demand).max()).any():
            raise InputError(f"The demand of {name!r} rises with price. Give a curve that falls.")
        if self.noise is None and not (demand.min() >= -1e-12 and demand.max() <= 1 + 1e-12):
            raise InputError(
                f"The demand of {name!r} runs from {demand.min():g} to {demand.max():g}, so it is not a share of "
                "customers. Keep it within [0, 1], or give noise= a standard deviation."
            )
        bends = -np.diff((prices - self.unit_cost) * demand, 2) / (self.max_discount / (_GRID - 1)) ** 2
        if bends.min() <= 1e-9 * self.list_price * np.abs(demand).max():
            raise InputError(
                f"The revenue of {name!r} is not strictly concave near the price {prices[bends.argmin() + 1]:g}, so "
                "the optimum could not be found exactly. Narrow the range with list_price and min_price."
            )
        return bends


def segment_names(count: int) -> tuple[str, ...]:
    return tuple(f"segment {index + 1}" for index in range(count))


def check_prices(list_price: float, min_price: float, unit_cost: float) -> None:
    positive("list_price", list_price)
    for name, value in (("min_price", min_price), ("unit_cost", unit_cost)):
        if number(name, value, 0) >= list_price:
            raise InputError(f"{name}={value:g} must be below list_price={list_price:g}.")


def read_noise(noise: Any, segments: int) -> np.ndarray | None:
    if noise is None:
        return None
    spread = finite_array("noise", noise, ndim=(0, 1))
    if spread.shape not in ((), (segments,)) or (spread < 0).any():
        raise InputError(f"noise must be a standard deviation, or one for each of the {segments} segments.")
    return np.broadcast_to(spread, (segments,))
