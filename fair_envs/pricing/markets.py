"""A scenario's market: what its episodes share, and how each one's curves are drawn."""

from typing import Any

import numpy as np

from fair_envs.core.state import Records
from fair_envs.pricing import draws
from fair_envs.pricing.instance import Instance


class Market:
    """``instance`` holds the names, prices, noise and curvature bounds, and the curves unless they are drawn."""

    #: revenue gets the noise of demand unscaled, as in the thesis's example, which has only costs
    additive_noise = False

    def __init__(
        self, instance: Instance, name: str = "custom", slacks: Any = None, notes: tuple[str, ...] = ()
    ) -> None:
        self.instance, self.name, self.notes = instance, name, notes
        #: by default any two segments may differ by a twentieth of the list price
        self.slacks = instance.list_price / 20 if slacks is None else slacks

    def draw(self, rows: np.ndarray, episodes: Records, segments: Records) -> None:
        """Write the rows' curves, which start as those of ``instance``."""


class Drawn(Market):
    """``given`` is what the scenario's kernel in ``draws`` takes besides."""

    def __init__(self, *arguments: Any, given: np.ndarray) -> None:
        super().__init__(*arguments)
        self.given = given

    def draw(self, rows: np.ndarray, episodes: Records, segments: Records) -> None:
        first, second = self.given
        if self.name == "curved":
            draws.curved(rows, episodes, segments)
        elif self.name == "fish-markets":
            draws.fish_markets(rows, episodes, segments, first, second)
        else:
            draws.tiers(rows, episodes, segments, first, second, self.name == "logit")
