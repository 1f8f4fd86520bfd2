"""Chain parallelisation (section 3.5.1): hire from one random chain. A deliberately unfair control."""

import numpy as np

from baselines.secretary.base import Info, Secretary
from baselines.secretary.kleinberg import Kleinberg
from fair_envs.core.checks import one_of
from fair_envs.secretary.posets.poset import chains_by_matching


class ChainParallel(Secretary):
    """Hires from one random chain, and is unfair on purpose, to test audits (Prop. 3.4).

    ``base="coin"`` takes each member with chance k over the chain's length; ``"kleinberg"`` runs that rule on it.
    """

    needs = ("poset",)

    def __init__(self, base: str = "coin") -> None:
        self.base = one_of("base", base, ("coin", "kleinberg"))

    def wants(self, observation: np.ndarray, info: Info) -> bool:
        if self.t == 0:
            chains = chains_by_matching(info["poset"])
            self.heights = {member: height for height, member in enumerate(chains[self.rng.integers(len(chains))])}
            self.seen: list[int] = []
            if self.base == "kleinberg":
                base = Kleinberg()
                self.selector = base.selector(base.draw_sample(len(self.heights), self.problem.k, self.rng))
        height = self.heights.get(info["candidate"])
        if height is None:
            return False
        if self.base == "coin":
            return bool(self.rng.binomial(1, min(1.0, self.problem.k / len(self.heights))))
        self.seen.append(height)
        return self.selector.wants(len(self.seen) - 1, sum(other > height for other in self.seen), self.taken)
