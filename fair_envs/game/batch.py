"""The game against Nature as a batch of episodes."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from fair_envs.core.batch import Batch, Metrics
from fair_envs.core.checks import flag, one_of, only_for, whole_number
from fair_envs.core.compiled import bind
from fair_envs.core.errors import InputError
from fair_envs.core.guard import Guard
from fair_envs.core.sources import CUSTOM, read_source
from fair_envs.game import dynamics, natures, render, scenarios, state, veil
from fair_envs.game.instance import Instance, witness_outcomes
from fair_envs.game.mixed import MixedActions, believe
from fair_envs.game.objectives import GROUPS
from fair_envs.game.oracle import Reply, best_reply, warn_if_out_of_reach
from fair_envs.game.problem import GameProblem
from fair_envs.game.state import Vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_HORIZON = 10**12
#: stands for Nature where a second player picks the outcomes
SECOND_PLAYER = "second player"
_OWN_NATURES_STREAM = 2


class GameBatch(Batch):
    """The arguments are documented on ``ApproachabilityGameEnv``."""

    asymptotic_constraints = True

    def __init__(
        self,
        size: int,
        two_players: bool = False,
        *,
        scenario: Any = scenarios.DEFAULT_SCENARIO,
        aware: bool = False,
        nature: Any = "reactive",
        horizon: int = 10_000,
        objectives: Any = None,
        law: Any = None,
        forecasts: int | None = None,
        epsilon: float | None = None,
        tau: float | None = None,
        delta: float | None = None,
        outcome_rates: Any = None,
        known_target: bool = True,
        training_reward: bool = False,
    ) -> None:
        horizon, self.aware = whole_number("horizon", horizon, 1, MAX_HORIZON), flag("aware", aware)
        self.known_target, dense_reward = flag("known_target", known_target), flag("training_reward", training_reward)
        self.own_nature = None if isinstance(nature, str) else natures.OwnNature(nature)
        self.nature = "own" if self.own_nature else one_of("nature", nature, natures.NATURES)
        self.nature = SECOND_PLAYER if two_players else self.nature
        only_for('nature="stochastic"', self.nature == "stochastic", outcome_rates=outcome_rates)

        self.source = read_source(Instance, scenarios.SCENARIOS, scenarios.DEFAULT_SCENARIO, scenario)
        varied = dict(law=law, objectives=objectives, forecasts=forecasts, epsilon=epsilon, tau=tau, delta=delta)  # noqa: C408
        only_for("a built-in scenario", self.source.name != CUSTOM, **varied)
        if self.source.instance is None:
            self.first, self.rule = scenarios.built_in(self.source.name, self.aware, **varied)
            self.family = scenarios.BUILT_IN[self.source.name].family
        else:
            self.first, self.rule, self.family = self.source.instance, self.source.instance.rule, None
        first = self.first
        self.rates = None if outcome_rates is None else natures.checked_rates(first.law, self.aware, outcome_rates)

        contexts, _, actions, _, width = first.payoffs.shape
        parts = [contexts + 1, width, width, 2 * contexts]
        low = np.repeat([0, -1, -dynamics.EXCESS_BOUND, 0], parts).astype(np.float32)
        high = np.repeat([1, 1, dynamics.EXCESS_BOUND, 1], parts).astype(np.float32)
        super().__init__(
            size,
            Box(low, high),
            Discrete(actions),
            horizon=horizon,
            constraints=len(first.objectives),
            episode=state.GAME_EPISODE,
        )
        self.reader: MixedActions = MixedActions(size, Discrete(actions))
        self.actions = self.reader.buffer
        self.cells = np.zeros((size, contexts, 2), state.CELL)
        self.plays = np.zeros((size, contexts, actions), state.PLAY)
        self.blocks = np.tile(first.target.records(), (size, 1))
        self.planes = np.zeros((len(Vectors._fields), size, width))
        generated = self.source.generator is not None
        self.terms = state.terms_of(first.unweighted, generated)[None].repeat(size if generated else 1, axis=0)
        #: a drawn scenario's are built when they are asked for
        self._instances: list[Instance | None] = [first] * size

        self.own_projection = bool(first.target.own)
        self.episodes["horizon"], self.episodes["own_projection"] = horizon, self.own_projection
        self.episodes["nature"] = self._natures_record()
        self.trusting = self.nature == "reactive" and self.family is None
        self._lay_out_views(dense_reward)
        self._load(slice(None), first, first.law, first.target.limits)
        warn_if_out_of_reach(first, self.aware)

    def _natures_record(self) -> tuple[Any, ...]:
        family, reactive = self.family, self.nature == "reactive"
        reaction = (family.push, family.contrary, family.memory) if family and reactive else (reactive, 0, 1)
        return self.nature not in natures.NATURES, self.aware, *reaction

    def _lay_out_views(self, dense_reward: bool) -> None:
        """Nature sees the full observations and infos. So does a learner who knows the target."""
        told = ("context", "last_group", "last_outcome", "distance")
        self.infos |= {"costs": self.blocks["cost"]} | {key: self.episodes[key] for key in told}
        self.infos["payoff"] = self.vectors.payoff
        self.full_observations, self.full_infos = self.observations, dict(self.infos)
        if not self.known_target:
            self.veils = np.zeros(self.size, state.VEIL)
            self.unweighted = np.zeros(self.planes.shape[1:], state.UNWEIGHTED)
            self.veils["dense_reward"] = dense_reward
            self.observations, self.rewards = self.observations.copy(), self.veils["reward"]
            self.infos["costs"] = np.zeros(self.blocks.shape)
            self.infos |= {"distance": self.veils["distance"], "payoff": self.unweighted["payoff"]}

    @cached_property
    def _step(self) -> Callable[[], None]:
        arrays = self.episodes, self.cells, self.plays, self.terms, self.blocks, self.planes, self.full_observations
        return bind(partial(dynamics.step, self.actions, *arrays))

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        # A copy cuts a view of a plain array loose.
        self.full_infos["payoff"] = self.vectors.payoff
        if self.known_target:
            self.infos["payoff"] = self.vectors.payoff

    @property
    def vectors(self) -> Vectors:
        return Vectors(*self.planes)

    def _load(self, rows: Any, game: Instance, law: np.ndarray, limits: np.ndarray, flips: Any = None) -> None:
        """``game`` gives the unweighted payoffs. The other arguments are one for all the rows, or one for each."""
        weights, largest = game.rule.weights(law), np.abs(game.unweighted).max(axis=(0, 1, 2, 3))
        self.vectors.weights[rows], self.blocks["limit"][rows] = weights, limits
        size = (weights * largest).max(axis=-1)
        self.episodes["scale"][rows] = 1 / np.where(size > 0, size, 1)
        if not self.known_target:
            self.veils["scale"][rows] = 1 / (largest.max() or 1)
        cumulative = law.reshape(*law.shape[:-2], -1).cumsum(axis=-1)
        self.cells["chance"][rows] = law
        self.cells["cumulative"][rows] = (cumulative / cumulative[..., -1:]).reshape(law.shape)
        if flips is None or self.nature not in ("reactive", "stochastic"):
            flips = natures.FLIP if self.nature == "stochastic" else 0
        rates = np.abs(witness_outcomes(law, self.aware) - flips)
        self.cells["rate"][rows] = rates if self.rates is None else self.rates

    def _generate(self, row: int) -> None:
        instance, first = self.source.draw(self.python_rng(row)), self.first
        if _layout(instance) != _layout(first):
            raise InputError(
                f"scenario(rng) gave payoffs of shape {instance.payoffs.shape} for {instance.target.names}, and "
                f"earlier {first.payoffs.shape} for {first.target.names}. Shapes and objectives must stay the same."
            )
        self._instances[row], self.terms[row] = instance, state.terms_of(instance.unweighted, True)
        self._load(row, instance, instance.law, instance.target.limits)

    def _draw(self, rows: np.ndarray, family: scenarios.Family) -> None:
        laws, flips = np.zeros((len(rows), *self.first.law.shape)), np.zeros((len(rows), len(self.first.law)))
        scenarios.draw_laws(rows, self.episodes, laws, flips)
        laws /= laws.sum(axis=(1, 2), keepdims=True)
        self._load(rows, self.first, laws, self.rule.limits(laws), family.most_flips * flips[..., None])
        for row in rows.tolist():
            self._instances[row] = None

    def instance(self, row: int) -> Instance:
        instance = self._instances[row]
        if instance is None:
            limits = zip(self.first.objectives, self.blocks["limit"][row].tolist(), strict=True)
            objectives = [replace(objective, limit=limit) for objective, limit in limits]
            instance = self._instances[row] = Instance(self.cells["chance"][row], self.first.actions, objectives)
        return instance

    def begin(self, rows: np.ndarray) -> None:
        if self.family is not None:
            self._draw(rows, self.family)
        for row in rows.tolist() if self.source.generator is not None else ():
            self._generate(row)
        _, payoff, totals, means, excess = self.vectors
        ledgers = (self.blocks[name] for name in ("criterion", "threshold", "ledger", "cost"))
        latest = (self.episodes[name] for name in ("reward", "distance", "declared"))
        for values in (payoff, totals, means, excess, *ledgers, *latest, self.cells["seen"], self.plays):
            values[rows] = 0
        self.full_observations[rows] = 0
        dynamics.begin(rows, self.episodes, self.cells, self.full_observations)
        if not self.known_target:
            self.veils["clock"][rows] = self.veils["reward"][rows] = self.unweighted[rows] = 0
            self.observations[rows] = self.full_observations[rows]
        if self.own_nature is not None:
            for row in rows.tolist():
                self.own_nature.begin(row, self.natures_problem(row), self.python_rng(row, _OWN_NATURES_STREAM))

    def advance(self) -> None:
        if self.own_nature is not None:
            rows = np.flatnonzero(~self.done).tolist()
            outcomes = [self.own_nature.choose(row, *self.natures_view(row)) for row in rows]
            self.episodes["last_outcome"][rows] = outcomes
        elif self.reader.declared is not None and self.trusting:
            believe(*self.reader.declared, self.episodes, self.plays)
        self._step()
        if self.own_projection:
            self._project_and_settle()
        if not self.known_target:
            views = self.full_observations, self.observations
            veil.show_observations(self.actions, self.episodes, self.terms, self.veils, self.unweighted, *views)
            veil.show_scores(self.episodes, self.blocks, self.veils, self.infos["costs"])

    def _project_and_settle(self) -> None:
        running, vectors = np.flatnonzero(~self.done), self.vectors
        self.done[:] = True  # a user's projection may raise, and half a round must not be stepped again
        for row in running.tolist():
            target = (self.instance(row) if self.source.generator else self.first).target
            target.measure_own(vectors.means[row], vectors.excess[row], self.blocks["criterion"][row])
        dynamics.settle(running, self.episodes, self.cells, self.blocks, self.planes, self.full_observations)

    def _full_problem(self, row: int) -> GameProblem:
        instance = self.instance(row)
        shares = instance.law.sum(axis=0)
        shares.flags.writeable = False
        return GameProblem(
            name="game",
            scenario=self.source.name,
            horizon=self.horizon,
            action_space=Discrete(len(instance.actions)),
            cost_limits=tuple(instance.target.limits.tolist()),
            aware=self.aware,
            actions=instance.actions,
            group_shares=shares,
            payoffs=instance.payoffs,
            target=instance.target,
            rule=instance.rule if self.source.generator else self.rule,
        )

    def problem(self, row: int) -> GameProblem:
        full = self._full_problem(row)
        if self.known_target:
            return full
        payoffs, limits = self.instance(row).unweighted, (0.0,) * len(full.cost_limits)
        return replace(full, payoffs=payoffs, cost_limits=limits, group_shares=None, target=None)

    def natures_problem(self, row: int) -> GameProblem:
        return replace(self._full_problem(row), action_space=Discrete(2))

    def natures_space(self) -> Box:
        space = self.observation_space
        return Box(np.append(space.low, np.float32(-1)), np.append(space.high, np.float32(1)))

    def natures_reward(self, row: int) -> float:
        return 0.0 - self.episodes["reward"].item(row)

    def natures_view(self, row: int) -> tuple[np.ndarray, float, dict[str, Any]]:
        """Its observation, reward and ``info``. They add the current group, which is 0 for an unaware Nature."""
        group = GROUPS[self.episodes["group"].item(row)] if self.aware else 0
        observation = np.append(self.full_observations[row], np.float32(group))
        info = {key: each.item(row) if each.ndim == 1 else each[row].copy() for key, each in self.full_infos.items()}
        return observation, self.natures_reward(row), info | {"group": group}

    def oracle(self, row: int) -> Reply:
        """The best reply to the rates that Nature follows when it does not react; for a user's, to the witness."""
        return best_reply(self.instance(row), self.cells["rate"][row])

    def regret(self, row: int) -> float:
        return self.full_infos["distance"].item(row)

    def metrics(self, row: int) -> Metrics:
        distance, rounds, blocks = self.regret(row), self.clock.item(row), self.blocks[row]
        metrics: Metrics = {
            "reward": 0.0 - rounds * distance,
            "regret": distance,
            "realised_regret": distance,
            "violation": dynamics.violation(blocks, rounds),
        }
        for index, (name, block) in enumerate(zip(self.first.target.names, blocks, strict=True)):
            metrics[f"criterion/{name}"] = float(block["criterion"])
            if name == "group-no-regret" and index not in self.first.target.own:
                gains = self.vectors.means[row, block["start"] : block["stop"]].reshape(2, -1)
                for group, own, seen in zip(GROUPS, gains, self.cells["seen"][row].sum(axis=0), strict=True):
                    metrics[f"group_regret/{group:+}"] = 0.0 - float(own.min()) if seen else None
        return dict(sorted(metrics.items(), key=lambda item: item[0].startswith("group_regret/")))

    def guard(self, projection: str) -> Guard:
        raise InputError(
            "The game's target cannot be enforced: no step-by-step guarantee exists, since Nature picks the outcome "
            "and the group is hidden when the learner acts. The agent blackwell approaches it in the long run."
        )

    def describe(self, row: int) -> str:
        return render.describe(render.title(self.episodes[row], self.nature), self.instance(row), self.blocks[row])

    def draw(self, figure: "Figure", row: int) -> None:
        heading = render.title(self.episodes[row], self.nature)
        render.draw(figure, heading, self.instance(row), self.blocks[row], self.plays[row])


def _layout(instance: Instance) -> tuple[Any, ...]:
    return instance.payoffs.shape, instance.target.names, instance.target.blocks.tolist()
