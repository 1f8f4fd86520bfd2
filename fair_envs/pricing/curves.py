"""Mean demand at a discount, from a ``CURVE`` record: one at a time in kernels, and many at once in NumPy."""

import math

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.state import Record, Records
from fair_envs.pricing.instance import Instance, Line
from fair_envs.pricing.state import CURVE, GIVEN, LINE, LOGIT, POWER


@lean_kernel
def mean_demand(curve: Record, discount: float) -> float:
    """A user's curve is ``GIVEN``: it has no slope, and its level is set to its value before each step."""
    line = curve.level + curve.slope * discount
    if curve.form == LOGIT:
        return curve.height / (1 + math.exp(-line))
    return curve.height * line**curve.power if curve.form == POWER else line


def mean_demands(curves: Records, discounts: np.ndarray) -> np.ndarray:
    demand, form = curves["level"] + curves["slope"] * discounts, curves["form"]
    if not form.any():
        return demand
    logit = curves["height"] / (1 + np.exp(-np.where(form == LOGIT, demand, 0)))
    power = curves["height"] * np.where(form == POWER, demand, 1) ** curves["power"]
    return np.where(form == LOGIT, logit, np.where(form == POWER, power, demand))


def curves_of(instance: Instance) -> Records:
    price = instance.list_price
    return np.array(
        [
            (LINE, curve(price), -curve.slope * price, 1, 1) if isinstance(curve, Line) else (GIVEN, 0, 0, 1, 1)
            for curve in instance.curves
        ],
        CURVE,
    )
