"""Each episode's law of contexts, rewards and costs: drawing it, laying it out for the kernels, and its optimum."""

from collections.abc import Callable, Sequence

import numpy as np

from fair_envs.core.errors import InputError
from fair_envs.core.state import Records
from fair_envs.knapsack.costs import Costs
from fair_envs.knapsack.guard import no_guarantee, reserve_for
from fair_envs.knapsack.instance import Instance
from fair_envs.knapsack.oracle import KnapsackOptimum, solve_costs
from fair_envs.knapsack.scenarios import CELLS, COURT, PARITY_LINE, draw_lines, line_instance, line_masses
from fair_envs.knapsack.state import CELL


class Laws:
    """Writes what depends on the law into the batch's ``episodes``, ``options`` and ``accounts``."""

    def __init__(self, costs: Costs, horizon: int, episodes: Records, options: Records, accounts: Records) -> None:
        self.costs, self.scenario, self.horizon = costs, costs.scenario, horizon
        self.episodes, self.options, self.accounts = episodes, options, accounts
        scenario, first, size = self.scenario, self.scenario.instance, len(episodes)
        self.varies = bool(scenario.generator or scenario.extremes)
        self.instances = [first] * size
        self.shares = np.zeros((size, len(first.group_names)))
        self.tables = costs.tables(np.repeat(first.masses[None], size if self.varies else 1, axis=0))
        shape = size if scenario.generator else 1, len(first.weights) if scenario.family == CELLS else 0
        self.cells = np.zeros(shape, CELL)
        self.contexts = np.zeros((*shape, first.contexts.shape[1]))
        self.rewards = np.zeros((*shape, first.rewards.shape[1]))
        self._optima: dict[int, KnapsackOptimum] = {}
        self._guarded = False
        episodes["line"], accounts["limit"] = PARITY_LINE, costs.limits
        options["coupling"] = -1 if scenario.family == COURT else first.couplings
        if scenario.family == CELLS:
            self._take_cells(slice(None), first)
        self._take_masses(np.arange(size), first.masses[None])
        for instance in scenario.extremes or (first,):
            self._check_feasible(instance)

    def draw(self, rows: np.ndarray, rng_of: Callable[[int], np.random.Generator]) -> None:
        if self.scenario.generator is not None:
            for row in rows:
                self._load(row, self.scenario.generator(rng_of(row)))
        else:
            draw_lines(rows, self.episodes)
            self._take_masses(rows, line_masses(self.episodes["line"][rows]))
        for row in self._optima.keys() & rows.tolist():
            del self._optima[row]

    def instance(self, row: int) -> Instance:
        return line_instance(*self.episodes["line"].item(row)) if self.scenario.extremes else self.instances[row]

    def optimum(self, row: int) -> KnapsackOptimum:
        law = row * self.varies
        if law not in self._optima:
            self._optima[law] = solve_costs(self.costs, self.instance(row))
        return self._optima[law]

    def keep_reserves(self) -> None:
        """From now on, or raise if no reserve can guarantee the limits."""
        if self.scenario.generator:
            self.accounts["reserve"] = [self._reserve_over([instance]) for instance in self.instances]
        else:
            self.accounts["reserve"] = self._reserve_over(self.scenario.extremes or self.instances[:1])
        self._guarded = True

    def _load(self, row: int, instance: Instance) -> None:
        if _layout(instance) != _layout(self.scenario.instance):
            raise InputError(
                "scenario(rng) must keep the same shape of contexts, and the same actions, groups, strata, spending "
                "and offers."
            )
        if np.abs(instance.contexts).max() > (bound := np.float32(self.scenario.context_bounds.max())):
            raise InputError(f"scenario(rng) must keep contexts within ±{bound:g}. Scale them.")
        self._check_feasible(instance)
        if self._guarded:
            self.accounts["reserve"][row] = self._reserve_over([instance])
        self._take_masses(np.array([row]), instance.masses[None])
        self._take_cells(row, instance)
        self.instances[row], self.options["coupling"][row] = instance, instance.couplings

    def _take_cells(self, laws: int | slice, instance: Instance) -> None:
        self.cells["cumulative_weight"][laws] = instance.weights.cumsum()
        self.cells["kind"][laws], self.cells["label_chance"][laws] = instance.kinds, instance.label_chances
        self.contexts[laws], self.rewards[laws] = instance.contexts, instance.rewards

    def _take_masses(self, rows: np.ndarray, masses: np.ndarray) -> None:
        self.tables[rows if self.varies else slice(None)] = tables = self.costs.tables(masses)
        sizes = np.abs(tables).max(axis=(1, 2, 3))
        scales = sizes.max(axis=1, initial=0)
        self.episodes["cost_scale"][rows] = np.where(scales > 0, scales, 1)
        # In each cost's own unit, so that a budget in dollars does not loosen a limit on a rate.
        self.accounts["rounding"][rows] = sizes * max(1e-8, 1e-15 * self.horizon)
        self.shares[rows] = masses.reshape(len(masses), -1, self.shares.shape[1], 2).sum(axis=(1, 3)).clip(max=1)

    def _reserve(self, instance: Instance) -> np.ndarray | None:
        return reserve_for(self.costs.tables(instance.masses[None])[0], self.costs.limits, self.horizon)

    def _check_feasible(self, instance: Instance) -> None:
        if self._reserve(instance) is None:
            solve_costs(self.costs, instance)

    def _reserve_over(self, instances: Sequence[Instance]) -> np.ndarray:
        reserves = [reserve for reserve in map(self._reserve, instances) if reserve is not None]
        if len(reserves) < len(instances):
            raise no_guarantee([each.family for each in self.costs.coordinates])
        return np.max(reserves, axis=0)


def _layout(instance: Instance) -> tuple[object, ...]:
    amounts = repr([instance.spending, instance.offers, instance.labels is None])
    return instance.contexts.shape, instance.action_names, instance.group_names, instance.stratum_names, amounts
