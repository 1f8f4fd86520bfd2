"""The game against Nature as a batch of episodes."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from fair_envs.core.batch import Batch, Metrics
from fair_envs.core.checks import flag, one_of, only_for, whole_number
from fair_envs.core.errors import InputError
from fair_envs.core.guard import Guard
from fair_envs.core.old_streams import NOISE, new_states, seed_streams
from fair_envs.game import dynamics, natures, scenarios
from fair_envs.game.dynamics import CONTEXT, CUMULATIVE, EXCESS, GROUP, LAW, MEANS, RATES, SEEN
from fair_envs.game.instance import Instance, witness_outcomes
from fair_envs.game.mixed import MixedActions
from fair_envs.game.objectives import GROUPS
from fair_envs.game.oracle import Reply, best_reply, warn_if_out_of_reach
from fair_envs.game.problem import GameProblem
from fair_envs.game.target import START

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_HORIZON = 10**12
#: stands for Nature where a second player picks the outcomes
SECOND_PLAYER = "second player"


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
        training_reward: bool = False,
    ) -> None:
        horizon, self.aware = whole_number("horizon", horizon, 1, MAX_HORIZON), flag("aware", aware)
        flag("training_reward", training_reward)  # the reward is dense already
        self.own_nature = None if isinstance(nature, str) else natures.OwnNature(nature)
        self.nature = "own" if self.own_nature else one_of("nature", nature, natures.NATURES)
        self.nature = SECOND_PLAYER if two_players else self.nature
        only_for('nature="stochastic"', self.nature == "stochastic", outcome_rates=outcome_rates)
        self.outcome_rates = outcome_rates
        built_in = {"witness": dynamics.STATIONARY, "stochastic": dynamics.STATIONARY, "reactive": dynamics.REACTIVE}
        self.chooser = built_in.get(self.nature, dynamics.GIVEN)

        varied = dict(law=law, objectives=objectives, forecasts=forecasts, epsilon=epsilon, tau=tau, delta=delta)  # noqa: C408
        self.generator = scenario if callable(scenario) else None
        if self.generator is not None or isinstance(scenario, Instance):
            only_for("a built-in scenario", False, **varied)
            self.name, first = "custom", self._generate(np.random.default_rng(0)) if self.generator else scenario
        else:
            self.name = one_of("scenario", scenario, scenarios.SCENARIOS)
            first = scenarios.built_in(self.name, self.aware, **varied)

        contexts, _, actions, _, width = first.payoffs.shape
        parts = [contexts + 1, width, width, 2 * contexts]
        low = np.repeat([0, -1, -dynamics.EXCESS_BOUND, 0], parts).astype(np.float32)
        high = np.repeat([1, 1, dynamics.EXCESS_BOUND, 1], parts).astype(np.float32)
        super().__init__(size, Box(low, high), Discrete(actions), horizon=horizon, constraints=len(first.objectives))
        self.reader: MixedActions = MixedActions(size, Discrete(actions))
        self.actions = self.reader.buffer
        self.instances: list[Instance] = [first] * size
        self.blocks = first.target.blocks.copy()
        self.payoffs = np.zeros((size if self.generator else 1, *first.payoffs.shape))
        self.scales = np.zeros(size)
        self.limits, self.criteria, self.ledgers = (np.zeros((size, len(self.blocks))) for _ in range(3))
        self.cells = np.zeros((4, size, contexts, 2))
        self.states = new_states(size)
        self.arrivals = np.zeros((size, 2), dtype=np.int64)
        self.played = np.zeros((size, contexts, actions))
        self.vectors = np.zeros((3, size, width))
        self.infos |= {key: np.zeros(size, dtype=np.int64) for key in ("context", "last_group", "last_outcome")}
        self.infos |= {"distance": np.zeros(size), "payoff": np.zeros((size, width))}
        self._load(slice(None), first)
        warn_if_out_of_reach(first, self.aware)

    def _generate(self, rng: np.random.Generator) -> Instance:
        assert self.generator is not None
        instance = self.generator(rng)
        if not isinstance(instance, Instance):
            raise InputError(f"scenario(rng) must return a fair_envs.game.Instance, not {type(instance).__name__}.")
        return instance

    def _load(self, rows: int | slice, instance: Instance) -> None:
        before, law = self.instances[0], instance.law
        if _layout(instance) != _layout(before):
            raise InputError(
                f"scenario(rng) gave payoffs of shape {instance.payoffs.shape} for {instance.target.names}, and "
                f"earlier {before.payoffs.shape} for {before.target.names}. Shapes and objectives must stay the same."
            )
        self.payoffs[rows] = instance.payoffs
        self.scales[rows] = 1 / (np.abs(instance.payoffs).max() or 1)
        self.limits[rows] = instance.target.limits
        self.cells[LAW, rows] = law
        self.cells[CUMULATIVE, rows] = (law.cumsum() / law.cumsum()[-1]).reshape(law.shape)
        if self.nature == "stochastic":
            self.cells[RATES, rows] = natures.stochastic_rates(law, self.aware, self.outcome_rates)
        else:
            self.cells[RATES, rows] = witness_outcomes(law, self.aware)

    def begin(self, rows: np.ndarray) -> None:
        for row in rows if self.generator is not None else ():
            instance = self._generate(self.python_rng(row))
            self._load(row, instance)
            self.instances[row] = instance
        seed_streams(rows, self.keys, self.numbers, self.states, NOISE)
        self.cells[SEEN, rows] = self.vectors[:, rows] = 0
        self.played[rows] = self.criteria[rows] = self.ledgers[rows] = self.observations[rows] = 0
        dynamics.first_arrivals(rows, self.states, self.cells, self.arrivals, self.observations)
        self.infos["context"][rows] = self.arrivals[rows, CONTEXT]
        if self.own_nature is not None:
            for row in rows.tolist():
                self.own_nature.begin(self, row)

    def advance(self) -> None:
        if self.own_nature is not None:
            rows = np.flatnonzero(~self.done).tolist()
            self.infos["last_outcome"][rows] = [self.own_nature.choose(self, row) for row in rows]
        if not self.instances[0].target.own:
            self._step(dynamics.PLAY | dynamics.SETTLE)
            return
        self._step(dynamics.PLAY)
        running = ~self.done
        self.done[:] = True  # a user's projection may raise, and half a round must not be stepped again
        for row in np.flatnonzero(running):
            target = self.instances[row].target
            target.measure_own(self.vectors[MEANS, row], self.vectors[EXCESS, row], self.criteria[row])
        self.done[running] = False
        self._step(dynamics.SETTLE)

    def _step(self, halves: int) -> None:
        infos, reader = self.infos, self.reader
        dynamics.step(
            halves, self.chooser, self.aware, self.horizon, self.actions, reader.mixtures, reader.declared,
            self.payoffs, self.scales, self.blocks, self.limits, self.cells, self.states, self.arrivals, self.played,
            self.vectors, self.criteria, self.ledgers, self.clock, self.done, self.observations, self.rewards,
            infos["context"], infos["last_group"], infos["last_outcome"], infos["payoff"], infos["distance"],
            infos["cost"], infos["costs"],
        )  # fmt: skip

    def problem(self, row: int) -> GameProblem:
        instance = self.instances[row]
        shares = instance.law.sum(axis=0)
        shares.flags.writeable = False
        return GameProblem(
            name="game",
            scenario=self.name,
            horizon=self.horizon,
            action_space=Discrete(len(instance.actions)),
            cost_limits=tuple(instance.target.limits.tolist()),
            aware=self.aware,
            actions=instance.actions,
            group_shares=shares,
            payoffs=instance.payoffs,
            target=instance.target,
        )

    def natures_problem(self, row: int) -> GameProblem:
        return replace(self.problem(row), action_space=Discrete(2))

    def natures_space(self) -> Box:
        space = self.observation_space
        return Box(np.append(space.low, np.float32(-1)), np.append(space.high, np.float32(1)))

    def natures_view(self, row: int) -> tuple[np.ndarray, dict[str, Any]]:
        """The learner's observation and ``info``, and the current group; that is 0 for an unaware Nature."""
        group = GROUPS[self.arrivals.item(row, GROUP)] if self.aware else 0
        return np.append(self.observations[row], np.float32(group)), self.info(row) | {"group": group}

    def oracle(self, row: int) -> Reply:
        """The best reply to the stochastic Nature if that is playing, and else to the witness."""
        return best_reply(self.instances[row], self.cells[RATES, row])

    def regret(self, row: int) -> float:
        return self.infos["distance"].item(row)

    def metrics(self, row: int) -> Metrics:
        distance, rounds, names = self.regret(row), self.clock.item(row), self.instances[row].target.names
        metrics: Metrics = {
            "reward": 0.0 - rounds * distance,
            "regret": distance,
            "realised_regret": distance,
            "violation": dynamics.violation(self.ledgers, self.limits, row, rounds),
        }
        metrics |= {f"criterion/{name}": self.criteria.item(row, block) for block, name in enumerate(names)}
        if "group-no-regret" in names and names.index("group-no-regret") not in self.instances[row].target.own:
            gains = self.vectors[MEANS, row, slice(*self.blocks[names.index("group-no-regret"), START:])]
            for group, own, seen in zip(GROUPS, gains.reshape(2, -1), self.cells[SEEN, row].sum(axis=0), strict=True):
                metrics[f"group_regret/{group:+}"] = 0.0 - float(own.min()) if seen else None
        return metrics

    def guard(self, projection: str) -> Guard:
        raise InputError(
            "The game's target cannot be enforced: no step-by-step guarantee exists, since Nature picks the outcome "
            "and the group is hidden when the learner acts. The agent blackwell approaches it in the long run."
        )

    def describe(self, row: int) -> str:
        from fair_envs.game.render import describe

        return describe(self, row)

    def draw(self, figure: "Figure", row: int) -> None:
        from fair_envs.game.render import draw

        draw(self, figure, row)


def _layout(instance: Instance) -> tuple[Any, ...]:
    return instance.payoffs.shape, instance.target.names, instance.target.blocks.tolist()
