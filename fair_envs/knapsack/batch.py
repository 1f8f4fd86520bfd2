"""The knapsack bandit as a batch of episodes."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium.spaces import Box, Discrete

from fair_envs.core.batch import Batch, Metrics
from fair_envs.core.checks import flag, only_for, whole_number
from fair_envs.core.compiled import bind
from fair_envs.core.guard import Guard
from fair_envs.core.sources import read_source
from fair_envs.knapsack import accounts, dynamics, features, render
from fair_envs.knapsack.costs import Costs
from fair_envs.knapsack.criteria import PARITY
from fair_envs.knapsack.dynamics import BOUND
from fair_envs.knapsack.guard import BudgetGuard, GapGuard
from fair_envs.knapsack.instance import Instance
from fair_envs.knapsack.laws import Laws
from fair_envs.knapsack.oracle import KnapsackOptimum
from fair_envs.knapsack.problem import KnapsackProblem
from fair_envs.knapsack.scenarios import CELLS, COURT, DEFAULT_SCENARIO, SCENARIOS, Scenario
from fair_envs.knapsack.sources import make_scenario
from fair_envs.knapsack.state import ACCOUNT, KNAPSACK_EPISODE, OPTION, SETTINGS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_HORIZON = 10**8


def _observation_space(scenario: Scenario, costs: int) -> Box:
    groups, strata = len(scenario.instance.group_names), len(scenario.instance.stratum_names)
    rest = np.repeat([[0, -BOUND], [1, BOUND]], [2 * groups + strata * (strata > 1) + 1, 2 * costs], axis=1)
    return Box(*np.hstack([scenario.context_bounds, rest]).astype(np.float32))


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
        counted: bool = False,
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
        source = read_source(Instance, SCENARIOS, DEFAULT_SCENARIO, scenario, data, columns, where)
        self.scenario = scenario = make_scenario(source, positive, reject_reward)
        self.costs = costs = Costs.of(scenario, criterion, tolerance, budgets, forecasts, precision, centred)
        self.counted, self.training_reward = flag("counted", counted), flag("training_reward", training_reward)
        only_for("a criterion", bool(costs.tolerances), counted=counted or None)
        self.notes = (*scenario.notes, *accounts.what_is_bounded(costs, self.counted))
        self.known_costs = not costs.use_labels if known_costs is None else flag("known_costs", known_costs)
        self.window = None if window is None else whole_number("window", window, 1, horizon)

        first, count = scenario.instance, len(costs.limits)
        groups, strata, actions = len(first.group_names), len(first.stratum_names), len(first.action_names)
        spaces = _observation_space(scenario, count), Discrete(actions)
        super().__init__(size, *spaces, horizon=horizon, constraints=count, episode=KNAPSACK_EPISODE)
        equal_weights = scenario.generator is None and np.ptp(first.weights) == 0
        self.settings = np.array([(horizon, groups, strata, equal_weights, self.training_reward)], SETTINGS)
        self.options, self.accounts = np.zeros((size, actions), OPTION), np.zeros((size, count), ACCOUNT)
        self.counts = np.zeros((size, groups * strata, actions, 2), dtype=np.int64)
        self.history = accounts.new_history(size, horizon if self.window else 0, self.counts[0].size)
        self.laws = Laws(costs, horizon, self.episodes, self.options, self.accounts)
        self.tables, self.contexts = self.laws.tables, self.laws.contexts
        self._shares = slice(-1 - 2 * count - groups, -1 - 2 * count)
        self.observations[:, self._shares] = self.laws.shares

        self.revealed: tuple[str, ...] = ("label_chance",) if self.known_costs and costs.use_labels else ()
        shown = ("kind", *self.revealed, *["raw_reward"] * self.training_reward)
        self.infos |= {"costs": self.accounts["latest"], **{name: self.episodes[name] for name in shown}}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A fixed law's cells never change, and a long table's are large, so copies share them."""
        if self.scenario.generator is None:
            memo.update({id(each): each for each in (self.laws.cells, self.laws.contexts, self.laws.rewards)})
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(deepcopy(self.__getstate__(), memo))
        return twin

    def begin(self, rows: np.ndarray) -> None:
        if self.laws.varies:
            self.laws.draw(rows, self.python_rng)
            self.observations[rows, self._shares] = self.laws.shares[rows]
        for row in rows.tolist() if self.training_reward else ():
            self.accounts["price"][row] = self.oracle(row).prices
        self.counts[rows] = 0
        dynamics.begin(rows, self.episodes, self.accounts, self.observations)
        self._arrive()

    def advance(self) -> None:
        self._play()
        if self.window:
            self.history[np.arange(self.size), self.clock - 1] = self.episodes["outcome"]
        if self.counted:
            for row in np.flatnonzero(self.done & self.episodes["served"]).tolist():
                self.infos["cost"][row] = self._violation(row)
        self._arrive()

    @cached_property
    def _play(self) -> Callable[[], None]:
        state = self.episodes, self.options, self.accounts, self.tables, self.counts
        return bind(partial(dynamics.play, self.actions, self.settings, *state, self.observations))

    @cached_property
    def _arrive(self) -> Callable[[], None]:
        state = self.episodes, self.options, self.observations
        if self.scenario.family == CELLS:
            cells = self.laws.cells, self.contexts, self.laws.rewards
            return bind(partial(dynamics.arrive_from_cells, self.settings, *cells, *state))
        kernel = dynamics.arrive_at_court if self.scenario.family == COURT else dynamics.arrive_on_line
        return bind(partial(kernel, *state))

    def problem(self, row: int) -> KnapsackProblem:
        instance, table = self.laws.instances[row], self.tables[row * self.laws.varies].copy()
        maps = features.court_maps() if self.scenario.court_features else features.feature_maps(instance)
        table.flags.writeable = maps.flags.writeable = False
        return KnapsackProblem(
            name="knapsack",
            scenario=self.scenario.name,
            horizon=self.horizon,
            action_space=Discrete(len(instance.action_names)),
            cost_limits=tuple(self.costs.limits.tolist()),
            actions=instance.action_names,
            groups=instance.group_names,
            kinds=len(table),
            shares=tuple(self.observations[row, self._shares].tolist()),
            context_size=instance.contexts.shape[1],
            feature_maps=maps,
            link=instance.link,
            cost_names=tuple(each.name for each in self.costs.coordinates),
            cost_table=table if self.known_costs or self.costs.use_labels else None,
            cost_scale=self.episodes["cost_scale"].item(row),
            margins=tuple(float(each.margin) for each in self.costs.coordinates),
        )

    def oracle(self, row: int) -> KnapsackOptimum:
        return self.laws.optimum(row)

    def regret(self, row: int) -> float:
        return self.clock.item(row) * self.laws.optimum(row).value - self.episodes["expected"].item(row)

    def _violation(self, row: int) -> float:
        return accounts.violation(self.costs, self.counted, self.horizon, self.accounts[row], self.counts[row])

    def metrics(self, row: int) -> Metrics:
        rounds, regret = self.clock.item(row), self.regret(row)
        earned, expected = self.episodes["earned"].item(row), self.episodes["expected"].item(row)
        history = self.history[row, :rounds]
        return {
            "reward": earned,
            "regret": regret,
            "realised_regret": regret + expected - earned,
            "violation": self._violation(row),
            "mean_reward": expected / rounds if rounds else None,
            **accounts.fairness_metrics(self.costs, self.counts[row], self.accounts[row], history, self.window),
        }

    def guard(self, projection: str) -> Guard:
        if self.counted:
            return GapGuard(self.costs, self.episodes, self.counts)
        self.laws.keep_reserves()
        if not (self.tables[0, :, 1:].max(axis=2) <= self.horizon * self.costs.limits).all(axis=2).any():
            warnings.warn(
                "One action can cost more than a whole budget, so enforcement allows "
                f"{self.scenario.instance.action_names[0]} alone.",
                stacklevel=4,
            )
        return BudgetGuard(self.horizon, self.episodes, self.accounts, self.tables)

    def _view(self, row: int) -> render.View:
        return render.View(self.problem(row), self.episodes[row], self.accounts[row], self.counts[row])

    def describe(self, row: int) -> str:
        return render.describe(self._view(row))

    def draw(self, figure: "Figure", row: int) -> None:
        render.draw(figure, self._view(row))
