"""The pricing problem as a batch of episodes, one period a step."""

import copy
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box

from fair_envs.core.batch import Batch, Metrics
from fair_envs.core.checks import flag, keyword_defaults, number, table_arguments, whole_number
from fair_envs.core.guard import Guard
from fair_envs.core.old_streams import NOISE, new_states, seed_streams
from fair_envs.pricing import dynamics, memory
from fair_envs.pricing.constraints import read_rules
from fair_envs.pricing.dynamics import EXPECTED, GIVEN, KIND, LEVEL, LINE, LOGIT, REALISED, SLOPE, SPREAD, VIOLATION
from fair_envs.pricing.guard import PricingGuard
from fair_envs.pricing.instance import CUSTOMERS, Instance, read_noise
from fair_envs.pricing.markets import to_fields
from fair_envs.pricing.oracle import PricingOptimum, solve
from fair_envs.pricing.problem import PricingProblem
from fair_envs.pricing.scenarios import CURVATURE, DEFAULT_SCENARIO, make_market

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_HORIZON = 10**9
#: Reports give each segment's last price up to this many segments.
MAX_REPORTED_SEGMENTS = 10


class PricingBatch(Batch):
    """The arguments are documented on ``CFTDPricingEnv``."""

    averaged_infos = ("revenue", "demand")

    def __init__(
        self,
        size: int,
        *,
        scenario: Any = DEFAULT_SCENARIO,
        segments: int | None = None,
        horizon: int = 10_000,
        peaks: Any = None,
        slopes: Any = None,
        noise: Any = True,
        slacks: Any = None,
        own_slack: float | None = None,
        price_ratio: float | None = None,
        multiplicative_slacks: Any = None,
        memory: str | None = None,
        window: int | None = None,
        decay: float | None = None,
        two_sided: bool = False,
        gouging_cap: float | None = None,
        gouging_window: int = 10,
        list_price: float | None = None,
        min_price: float | None = None,
        unit_cost: float | None = None,
        data: Any = None,
        columns: Any = None,
        where: Any = None,
        training_reward: bool = False,
    ) -> None:
        arguments = locals()
        constraints = {name: arguments[name] for name in keyword_defaults(read_rules)}
        horizon = whole_number("horizon", horizon, 1, MAX_HORIZON)
        self.training_reward = flag("training_reward", training_reward)
        table = table_arguments(scenario, DEFAULT_SCENARIO, data, columns, where)
        prices = {"list_price": list_price, "min_price": min_price, "unit_cost": unit_cost}
        self.market = make_market(scenario, table, prices, segments, peaks, slopes, noise is True)
        first = self.market.instance
        self.names, self.notes, count = tuple(first.names), self.market.notes, len(first.names)
        self.rules = read_rules(self.names, first.list_price, first.max_discount, self.market.slacks, **constraints)
        if self.notes and slacks is None and price_ratio is None and multiplicative_slacks is None:
            self.notes += (f"slacks={self.market.slacks:g}: no segment may pay over that much more than another has.",)
        self.noisy = noise is not False
        self.own_noise = None if isinstance(noise, bool) else read_noise(noise, count)
        super().__init__(size, *self._spaces(), horizon=horizon, constraints=count)
        self._allocate(first)

    def _spaces(self) -> tuple[Box, Box]:
        count = len(self.names)
        low = np.repeat([0, -dynamics.OBSERVATION_BOUND], [1 + 3 * count, count]).astype(np.float32)
        high = np.repeat([1, dynamics.OBSERVATION_BOUND], [1 + 3 * count, count]).astype(np.float32)
        return Box(low, high), Box(0.0, self.rules.max_discount, (count,), np.float64)

    def _allocate(self, first: Instance) -> None:
        size, count = self.size, len(self.names)
        assert first.curvature is not None
        self.infos |= {"revenue": np.zeros((size, count)), "demand": np.zeros((size, count))}
        #: revenue in this market over revenue in a default one, by which observations are scaled
        self.scale = sum(first.curvature) / sum(CURVATURE)
        self.money = np.array(
            [first.list_price, first.unit_cost, self.market.additive_noise, first.list_price / self.scale]
        )
        self.pairs, self.terms, self.limits = (
            self.rules.pairs.copy(),
            self.rules.terms.copy(),
            memory.limits_of(self.rules),
        )
        self.memory, self.history = memory.new_memory(size, self.rules)
        self.states, self.lengths = new_states(size), np.ones(size, dtype=np.int64)
        self.ledger = np.zeros((size, dynamics.LEDGER_FIELDS))
        self.curves, self.instances = np.zeros((size, count, 4)), [first] * size
        self.optima: dict[int, PricingOptimum] = {}
        self.has_own_curves = False
        self.load(0, first)
        self.curves[1:] = self.curves[0]
        # Pictures keep a fixed number of points, so that memory does not grow with the horizon.
        spaced = [space(1, self.horizon, 150 if size <= 16 else 12) for space in (np.linspace, np.geomspace)]
        self.path_periods = np.unique(np.concatenate(spaced).round()).astype(np.int64)
        self.path = np.zeros((size, len(self.path_periods), 2, count), dtype=np.float32)

    def load(self, row: int, instance: Instance) -> None:
        self.instances[row], self.curves[row] = instance, to_fields(instance)
        self.has_own_curves |= bool((self.curves[row, :, KIND] == GIVEN).any())
        if self.own_noise is not None or not self.noisy:
            self.curves[row, :, SPREAD] = self.own_noise if self.noisy else 0

    def begin(self, rows: np.ndarray) -> None:
        for row in rows.tolist() if self.optima else ():
            self.optima.pop(row, None)
        self.market.fill(self, rows)
        seed_streams(rows, self.keys, self.numbers, self.states, NOISE)
        memory.forget(self.memory, rows, self.rules)
        self.ledger[rows] = 0
        self._observe_start(rows)

    def _observe_start(self, rows: np.ndarray) -> None:
        count = len(self.names)
        self.observations[rows] = np.repeat([0, self.rules.max_discount, 0], [1 + 2 * count, count, count])

    def advance(self) -> None:
        self._play(self.actions, self.lengths, self.observations)

    def hold(self, periods: int) -> None:
        self._play(self.actions, np.full(self.size, periods), self.observations)

    def _play(self, discounts: np.ndarray, lengths: np.ndarray, observations: np.ndarray) -> None:
        infos = self.infos
        running = np.flatnonzero(~self.done).tolist() if self.has_own_curves or self.training_reward else []
        for row in running if self.has_own_curves else ():
            given = self.curves[row, :, KIND] == GIVEN
            self.curves[row, given, LEVEL] = self.mean_demand(row, discounts[row])[given]
        dynamics.play(
            discounts, lengths, self.curves, self.money, self.pairs, self.terms, self.limits, self.memory, self.history,
            self.ledger, self.path_periods, self.path, self.states, self.clock, self.done, self.rewards, infos["cost"],
            infos["costs"], infos["revenue"], infos["demand"], observations,
        )  # fmt: skip
        if self.training_reward:
            best = lengths[running] * [self.oracle(row).value for row in running]
            self.rewards[running] = (self.ledger[running, dynamics.LAST_EXPECTED] - best) / (
                self.scale * self.horizon / 100
            )

    def mean_demand(self, row: int, discounts: np.ndarray) -> np.ndarray:
        fields, instance = self.curves[row], self.instances[row]
        demand = fields[:, LEVEL] + fields[:, SLOPE] * discounts
        for i in np.flatnonzero(fields[:, KIND] == GIVEN).tolist() if self.has_own_curves else ():
            price = instance.list_price * (1 - discounts.item(i))
            demand[i] = number(
                f"The demand of {self.names[i]!r} at the price {price:g}", float(instance.curves[i](price))
            )
        return 1 / (1 + np.exp(-demand)) if fields[0, KIND] == LOGIT else demand

    def mean_revenue(self, row: int, discounts: np.ndarray) -> np.ndarray:
        instance = self.instances[row]
        return (instance.list_price * (1 - discounts) - instance.unit_cost) * self.mean_demand(row, discounts)

    def demand_noise(self, row: int) -> np.ndarray:
        """The bounds that agents are told."""
        noise = self.instances[row].noise if self.own_noise is None else self.own_noise
        return np.full(len(self.names), 0.5 / CUSTOMERS**0.5 if noise is None else noise)

    def problem(self, row: int) -> PricingProblem:
        instance, noise = self.instances[row], self.demand_noise(row)
        assert instance.curvature is not None
        widest_margin = max(instance.list_price - instance.unit_cost, instance.unit_cost - instance.min_price)
        return PricingProblem(
            name="pricing",
            scenario=self.market.name,
            horizon=self.horizon,
            action_space=copy.deepcopy(self.action_space),
            cost_limits=(0.0,) * len(self.names),
            segments=self.names,
            list_price=instance.list_price,
            unit_cost=instance.unit_cost,
            rules=self.rules,
            curvature=instance.curvature,
            noise=float(noise.max()) * widest_margin,
            demand_noise=tuple(noise.tolist()),
            noiseless=not self.curves[row, :, SPREAD].any(),
            epoch_ends=self.step_ends,
        )

    def oracle(self, row: int) -> PricingOptimum:
        if row not in self.optima:
            (kinds, levels, slopes, _), instance = self.curves[row].T, self.instances[row]
            parabolas = None
            if (kinds == LINE).all():
                parabolas = (1 - instance.unit_cost / instance.list_price - levels / slopes) / 2, slopes
            self.optima[row] = solve(partial(self.mean_revenue, row), self.rules, instance.list_price, parabolas)
        return self.optima[row]

    def regret(self, row: int) -> float:
        return self.clock.item(row) * self.oracle(row).value - self.ledger.item(row, EXPECTED)

    def metrics(self, row: int) -> Metrics:
        optimum, latest = self.oracle(row), self.memory[row, memory.LATEST]
        list_price = self.instances[row].list_price
        metrics: Metrics = {
            "reward": self.ledger.item(row, REALISED),
            "regret": self.regret(row),
            "realised_regret": self.clock.item(row) * optimum.value - self.ledger.item(row, REALISED),
            "violation": self.ledger.item(row, VIOLATION),
            "price_of_fairness": optimum.price_of_fairness,
            "overshoot": list_price * max(0.0, float((latest - optimum.solution).max())),
        }
        if len(self.names) <= MAX_REPORTED_SEGMENTS:
            metrics |= {
                f"last_price/{name}": list_price * (1 - x) for name, x in zip(self.names, latest.tolist(), strict=True)
            }
        return metrics

    def guard(self, projection: str) -> Guard:
        return PricingGuard(self, projection)

    def describe(self, row: int) -> str:
        from fair_envs.pricing.render import describe

        return describe(self, row)

    def draw(self, figure: "Figure", row: int) -> None:
        from fair_envs.pricing.render import draw

        draw(self, figure, row)
