"""The knapsack bandit as a batch of episodes."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from fair_envs.core.batch import Batch, Metrics
from fair_envs.core.checks import flag, number, only_for, table_arguments, whole_number
from fair_envs.core.errors import InputError
from fair_envs.core.guard import Guard
from fair_envs.core.old_streams import NOISE, new_states, seed_streams
from fair_envs.knapsack import dynamics, features
from fair_envs.knapsack.accounts import MAX_WINDOW_CELLS, fairness_metrics
from fair_envs.knapsack.costs import Costs
from fair_envs.knapsack.criteria import PARITY
from fair_envs.knapsack.dynamics import (
    BOUND,
    CELLS,
    COUPLINGS,
    COURT,
    EARNED,
    EXPECTED,
    LABEL,
    LEDGER,
    LINE_START,
    REWARDS,
    ROUNDING,
    SCALE,
)
from fair_envs.knapsack.guard import BudgetGuard, no_guarantee, reserve_for
from fair_envs.knapsack.instance import Instance
from fair_envs.knapsack.oracle import KnapsackOptimum, solve_costs
from fair_envs.knapsack.problem import KnapsackProblem
from fair_envs.knapsack.scenarios import (
    DEFAULT_SCENARIO,
    PARITY_LINE,
    generate,
    line_instance,
    line_masses,
    make_scenario,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_HORIZON = 10**8


class KnapsackBatch(Batch):
    """The arguments are documented on ``KnapsackBanditEnv``."""

    def __init__(
        self,
        size: int,
        *,
        scenario: Any = DEFAULT_SCENARIO,
        criterion: Any = PARITY,
        tolerance: Any = None,
        horizon: int = 10_000,
        budgets: Any = None,
        known_costs: bool | None = None,
        window: int | None = None,
        centred: bool = False,
        forecasts: Any = None,
        precision: float | None = None,
        reject_reward: float | None = None,
        training_reward: bool = False,
        data: Any = None,
        columns: Any = None,
        where: Any = None,
        positive: Any = None,
    ) -> None:
        horizon = whole_number("horizon", horizon, 1, MAX_HORIZON)
        table = table_arguments(scenario, DEFAULT_SCENARIO, data, columns, where)
        only_for("a table given as data=", table is not None, positive=positive)
        only_for("mortgage or a table", table is not None or scenario == "mortgage", reject_reward=reject_reward)
        reject_reward = None if reject_reward is None else number("reject_reward", reject_reward, 0, 1)
        self.scenario = source = make_scenario(scenario, table, positive, reject_reward)
        self.costs = Costs.of(source, criterion, tolerance, budgets, forecasts, precision, centred)
        self.limits, self.notes, first = self.costs.limits, source.notes, source.instance
        self.known_costs = not self.costs.use_labels if known_costs is None else flag("known_costs", known_costs)
        self.training_reward = flag("training_reward", training_reward)
        self.window = None if window is None else whole_number("window", window, 1, horizon)
        actions, count = len(first.action_names), len(self.limits)
        super().__init__(size, self._observation_space(), Discrete(actions), horizon=horizon, constraints=count)
        self.infos["kind"] = np.zeros(size, dtype=np.int64)
        if self.known_costs and self.costs.use_labels:
            self.infos["label_chance"], self.revealed = np.zeros(size), ("label_chance",)

        if self.training_reward:
            self.infos["raw_reward"] = np.zeros(size)

        self.varies = bool(source.generator or source.extremes)
        self.guarded = False
        self.instances = [first] * size
        self.optima: dict[int, KnapsackOptimum] = {}
        self.states = new_states(size)
        self.tables = self.costs.tables(np.repeat(first.masses[None], size if self.varies else 1, axis=0))
        self.cells = np.repeat(self._cells_of(first)[None], size if source.generator else 1, axis=0)
        self.laws = np.zeros((size, COUPLINGS + actions + count))
        self.laws[:, LINE_START:COUPLINGS] = PARITY_LINE
        self.laws[:, COUPLINGS:][:, :actions] = -1 if source.family == COURT else first.couplings
        self.reserves = np.zeros((size, count))
        self.current = np.zeros((size, REWARDS + actions))
        self.totals = np.zeros((size, LEDGER + count))
        self.counts = np.zeros((size, self.tables.shape[1] * actions * 2), dtype=np.int64)
        if self.window and horizon * self.counts.shape[1] > MAX_WINDOW_CELLS:
            raise InputError(
                f"window keeps every round, so horizon may be at most {MAX_WINDOW_CELLS // self.counts.shape[1]:,} "
                "here."
            )
        self.history = np.zeros((size, horizon if self.window else 0), dtype=np.int32)
        equal_weights = source.generator is None and np.ptp(first.weights) == 0
        layout = len(first.group_names), len(first.stratum_names), first.contexts.shape[1]
        self.settings = np.array([source.family, horizon, *layout, equal_weights, self.training_reward])
        self.feature_maps = features.court_maps() if source.family == COURT else features.feature_maps(first)
        self._take_tables(np.arange(size), first.masses[None])
        for instance in source.extremes or (first,):
            self._check_feasible(instance)

    def _observation_space(self) -> Box:
        source = self.scenario
        first, groups, strata = source.instance, len(source.instance.group_names), len(source.instance.stratum_names)
        if source.family != CELLS:
            bounds = np.array([[0.0], [1.0]])
        elif source.generator:
            bounds = np.array([[-1.0], [1.0]]) * max(BOUND, 2 * np.abs(first.contexts).max())
        else:
            bounds = np.array([first.contexts.min(axis=0).clip(max=0), first.contexts.max(axis=0).clip(min=1)])
        parts = [2 * groups + strata * (strata > 1) + 1, 2 * len(self.limits)]
        context = np.broadcast_to(bounds, (2, first.contexts.shape[1]))
        return Box(*np.hstack([context, np.repeat([[0, -BOUND], [1, BOUND]], parts, axis=1)]).astype(np.float32))

    def _cells_of(self, instance: Instance) -> np.ndarray:
        if self.scenario.family != CELLS:
            return np.zeros((0, 0))
        return np.column_stack(
            [instance.weights.cumsum(), instance.kinds, instance.label_chances, instance.rewards, instance.contexts]
        )

    def _take_tables(self, rows: np.ndarray, masses: np.ndarray) -> None:
        tables, groups = self.costs.tables(masses), self.settings[dynamics.GROUPS]
        self.tables[rows if self.varies else slice(None)] = tables
        scales = np.abs(tables).max(axis=(1, 2, 3, 4), initial=0)
        self.laws[rows, SCALE] = np.where(scales > 0, scales, 1)
        self.laws[rows, ROUNDING] = self.laws[rows, SCALE] * max(1e-9, 1e-16 * self.horizon**2)
        end = -1 - 2 * len(self.limits)
        self.observations[rows, end - groups : end] = (
            masses.reshape(len(masses), -1, groups, 2).sum(axis=(1, 3)).clip(max=1)
        )

    def _reserve(self, instance: Instance) -> np.ndarray | None:
        return reserve_for(self.costs.tables(instance.masses[None])[0], self.limits, self.horizon)

    def _check_feasible(self, instance: Instance) -> None:
        if self._reserve(instance) is None:
            solve_costs(self.costs, instance)

    def _load(self, row: int, instance: Instance) -> None:
        first, cells = self.scenario.instance, self._cells_of(instance)
        shapes = [
            (each.contexts.shape, each.action_names, each.group_names, each.stratum_names) for each in (instance, first)
        ]
        amounts = [repr([each.spending, each.offers, each.labels is None]) for each in (instance, first)]
        if shapes[0] != shapes[1] or amounts[0] != amounts[1]:
            raise InputError(
                "scenario(rng) must keep the same shape of contexts, and the same actions, groups, strata, spending "
                "and offers."
            )
        if np.abs(instance.contexts).max() > self.observation_space.high[0]:
            raise InputError(
                f"scenario(rng) must keep contexts within ±{self.observation_space.high[0]:g}. Scale them."
            )
        self._check_feasible(instance)
        if self.guarded:
            self.reserves[row] = self._reserve_over([instance])
        self._take_tables(np.array([row]), instance.masses[None])
        self.instances[row], self.cells[row] = instance, cells
        self.laws[row, COUPLINGS:][: self.tables.shape[2]] = instance.couplings

    def begin(self, rows: np.ndarray) -> None:
        if self.scenario.generator is not None:
            for row in rows:
                self._load(row, generate(self.scenario.generator, self.python_rng(row)))
        elif self.varies:
            dynamics.draw_lines(rows, self.keys, self.numbers, self.states, self.laws)
            self._take_tables(rows, line_masses(self.laws[rows, LINE_START:COUPLINGS]))
        for row in self.optima.keys() & rows.tolist() if self.varies else ():
            del self.optima[row]
        for row in rows.tolist() if self.training_reward else ():
            self.laws[row, COUPLINGS + self.tables.shape[2] :] = self.oracle(row).prices
        self.totals[rows], self.counts[rows] = 0, 0
        end = self.observations.shape[1] - len(self.limits)
        self.observations[rows, end - len(self.limits) - 1 : end] = 0
        self.observations[rows, end:] = (self.limits / self.laws[rows, SCALE, None]).clip(-BOUND, BOUND)
        seed_streams(rows, self.keys, self.numbers, self.states, NOISE)
        dynamics.begin(
            rows, self.settings, self.laws, self.cells, self.states, self.current, self.observations, self.infos["kind"]
        )
        self._reveal()

    def advance(self) -> None:
        infos = self.infos
        if self.training_reward:
            infos["raw_reward"][:] = -self.totals[:, EARNED]
        dynamics.step(
            self.actions, self.settings, self.limits, self.laws, self.cells, self.tables, self.states, self.current,
            self.totals, self.counts, self.history, self.clock, self.done, self.observations, self.rewards,
            infos["cost"], infos["costs"], infos["kind"],
        )  # fmt: skip
        if self.training_reward:
            infos["raw_reward"] += self.totals[:, EARNED]
        self._reveal()

    def _reveal(self) -> None:
        if self.revealed:
            self.infos["label_chance"][:] = self.current[:, LABEL]

    def instance(self, row: int) -> Instance:
        return line_instance(self.laws[row, LINE_START:COUPLINGS]) if self.scenario.extremes else self.instances[row]

    def problem(self, row: int) -> KnapsackProblem:
        instance, table = self.instances[row], self.tables[row * self.varies].copy()
        maps = features.feature_maps(instance) if self.scenario.generator else self.feature_maps.copy()
        table.flags.writeable = maps.flags.writeable = False
        end = -1 - 2 * len(self.limits)
        return KnapsackProblem(
            name="knapsack",
            scenario=self.scenario.name,
            horizon=self.horizon,
            action_space=Discrete(len(instance.action_names)),
            cost_limits=tuple(self.limits.tolist()),
            actions=instance.action_names,
            groups=instance.group_names,
            kinds=len(table),
            shares=tuple(self.observations[row, end - len(instance.group_names) : end].tolist()),
            context_size=instance.contexts.shape[1],
            feature_maps=maps,
            link=instance.link,
            cost_names=tuple(each.name for each in self.costs.coordinates),
            cost_table=table if self.known_costs or self.costs.use_labels else None,
            cost_scale=self.laws.item(row, SCALE),
            margins=tuple(float(each.margin) for each in self.costs.coordinates),
        )

    def oracle(self, row: int) -> KnapsackOptimum:
        own = row * self.varies
        if own not in self.optima:
            self.optima[own] = solve_costs(self.costs, self.instance(row))
        return self.optima[own]

    def regret(self, row: int) -> float:
        return self.clock.item(row) * self.oracle(row).value - self.totals.item(row, EXPECTED)

    def metrics(self, row: int) -> Metrics:
        rounds, regret = self.clock.item(row), self.regret(row)
        earned, expected, ledger = (
            self.totals.item(row, EARNED),
            self.totals.item(row, EXPECTED),
            self.totals[row, LEDGER:],
        )
        # Before the end, only what has passed the whole episode's allowance counts.
        excess = float((ledger - np.maximum(rounds * self.limits, self.horizon * self.limits)).max(initial=0))
        return {
            "reward": earned,
            "regret": regret,
            "realised_regret": regret + expected - earned,
            "violation": excess if excess > self.laws[row, ROUNDING] else 0.0,
            "mean_reward": expected / rounds if rounds else None,
            **fairness_metrics(self.costs, self.counts[row], ledger, self.history[row, :rounds], self.window),
        }

    def _reserve_over(self, instances: Sequence[Instance]) -> np.ndarray:
        reserves = [reserve for reserve in map(self._reserve, instances) if reserve is not None]
        if len(reserves) < len(instances):
            raise no_guarantee([each.family for each in self.costs.coordinates])
        return np.max(reserves, axis=0)

    def guard(self, projection: str) -> Guard:
        if self.scenario.generator:
            self.reserves[:] = [self._reserve_over([instance]) for instance in self.instances]
        else:
            self.reserves[:] = self._reserve_over(self.scenario.extremes or self.instances[:1])
        self.guarded = True
        if not (self.tables[0, :, 1:].max(axis=2) <= self.horizon * self.limits).all(axis=2).any():
            warnings.warn(
                "One action can cost more than a whole budget, so enforcement allows "
                f"{self.scenario.instance.action_names[0]} alone.",
                stacklevel=4,
            )
        return BudgetGuard(self)

    def describe(self, row: int) -> str:
        from fair_envs.knapsack.render import describe

        return describe(self, row)

    def draw(self, figure: "Figure", row: int) -> None:
        from fair_envs.knapsack.render import draw

        draw(self, figure, row)
