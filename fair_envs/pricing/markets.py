"""Where an episode's demand curves come from: a compiled draw, a fixed market, or a user's generator."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.errors import InputError
from fair_envs.core.old_streams import INSTANCE, between, seed_stream
from fair_envs.pricing.dynamics import BINOMIAL, GIVEN, KIND, LEVEL, LINE, LOGIT, SLOPE, SPREAD
from fair_envs.pricing.instance import Instance, Line

if TYPE_CHECKING:
    from fair_envs.pricing.batch import PricingBatch

PEAKS, SLOPES = (0.1, 0.5), (0.4, 0.7)
#: a logit's demand is 1 / (1 + exp(STEEPNESS * (price - midpoint)))
STEEPNESS, MIDPOINTS = 8.0, (0.97, 1.1)


class Market:
    """A fixed market, and the base of those that change. ``instance`` holds what every episode shares."""

    #: revenue gets the noise of demand unscaled, as in the thesis's example, which has only costs
    additive_noise = False

    def __init__(
        self, instance: Instance, name: str = "custom", slacks: Any = None, notes: tuple[str, ...] = ()
    ) -> None:
        self.instance, self.name, self.notes = instance, name, notes
        #: by default any two segments may differ by a twentieth of the list price
        self.slacks = instance.list_price / 20 if slacks is None else slacks

    def fill(self, batch: "PricingBatch", rows: np.ndarray) -> None:
        """Write the rows' ``curves`` and ``instances``, which start as those of ``instance``."""


class Drawn(Market):
    """``fixed`` is (2, segments): the peaks and the slopes, with NaN for those to draw."""

    def __init__(self, instance: Instance, name: str, slacks: Any, kind: int, fixed: np.ndarray) -> None:
        super().__init__(instance, name, slacks)
        self.kind, self.fixed = kind, fixed

    def fill(self, batch: "PricingBatch", rows: np.ndarray) -> None:
        _draw(rows, batch.keys, batch.numbers, batch.states, batch.curves, self.kind, self.fixed)


class Generated(Market):
    """Calls ``generate(rng)`` for each episode. One call at construction fixes the segments and the prices."""

    def __init__(self, generate: Callable[[np.random.Generator], Instance]) -> None:
        self.generate = generate
        super().__init__(self._draw(np.random.default_rng(0)))

    def fill(self, batch: "PricingBatch", rows: np.ndarray) -> None:
        for row in rows:
            instance = self._draw(batch.python_rng(row))
            for field in ("names", "list_price", "min_price", "unit_cost"):
                first, now = getattr(self.instance, field), getattr(instance, field)
                if first != now:
                    raise InputError(f"scenario(rng) changed {field} from {first} to {now}. It must stay fixed.")
            batch.load(row, instance)

    def _draw(self, rng: np.random.Generator) -> Instance:
        instance = self.generate(rng)
        if not isinstance(instance, Instance):
            raise InputError(f"scenario(rng) must return a pricing Instance, not a {type(instance).__name__}.")
        return instance


def to_fields(instance: Instance) -> np.ndarray:
    fields = np.zeros((len(instance.curves), 4))
    fields[:, KIND], fields[:, SPREAD] = GIVEN, BINOMIAL if instance.noise is None else instance.noise
    for row, curve in zip(fields, instance.curves, strict=True):
        if isinstance(curve, Line):
            row[[KIND, LEVEL, SLOPE]] = LINE, curve(instance.list_price), -curve.slope * instance.list_price
    return fields


@lean_kernel
def _draw(
    rows: np.ndarray,
    keys: np.ndarray,
    episodes: np.ndarray,
    states: np.ndarray,
    curves: np.ndarray,
    kind: int,
    fixed: np.ndarray,
) -> None:
    segments = curves.shape[1]
    for row in rows:
        seed_stream(states, row, keys[row], episodes[row], INSTANCE)
        level = between(states, row, PEAKS[0], PEAKS[1])
        for i in range(segments):
            slope, peak = between(states, row, SLOPES[0], SLOPES[1]), level
            if segments > 1:
                peak += 0.1 - 0.2 * i / (segments - 1) + between(states, row, -0.1, 0.1)
            peak = min(PEAKS[1], max(PEAKS[0], peak)) if np.isnan(fixed[0, i]) else fixed[0, i]
            slope = slope if np.isnan(fixed[1, i]) else fixed[1, i]
            curves[row, i, KIND] = kind
            if kind == LOGIT:
                keenness = (peak - PEAKS[0]) / (PEAKS[1] - PEAKS[0])
                midpoint = MIDPOINTS[1] - keenness * (MIDPOINTS[1] - MIDPOINTS[0])
                curves[row, i, LEVEL], curves[row, i, SLOPE] = STEEPNESS * (midpoint - 1), STEEPNESS
            else:
                curves[row, i, LEVEL], curves[row, i, SLOPE] = slope * (1 - 2 * peak), slope
