"""The secretary problem as a batch of episodes."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from fair_envs.core.batch import Batch, Metrics, Optimum
from fair_envs.core.checks import flag, only_for, table_arguments, whole_number
from fair_envs.core.errors import InputError, UnfitAgent
from fair_envs.core.guard import Guard
from fair_envs.core.old_streams import new_states
from fair_envs.secretary import counting, dynamics, generators
from fair_envs.secretary import reveal as revealing
from fair_envs.secretary.constraints import SecretaryGuard, read_quotas
from fair_envs.secretary.dynamics import GAINED, GROUP_PICKS, OPTIMUM, TAKEN, VIOLATION
from fair_envs.secretary.layout import GROUP, TRUTH, field_count, ranges_of
from fair_envs.secretary.oracle import best_picks
from fair_envs.secretary.posets.poset import Poset, check_general_size
from fair_envs.secretary.problem import Feature, SecretaryProblem
from fair_envs.secretary.scenarios import DEFAULT_SCENARIO, make_source, table_source

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SecretaryBatch(Batch):
    """The arguments are documented on ``PosetSecretaryEnv``."""

    def __init__(
        self,
        size: int,
        *,
        scenario: Any = DEFAULT_SCENARIO,
        n: int | None = None,
        k: int = 10,
        quotas: Any = None,
        no_envy: bool = False,
        reveal: Any = ("comparisons",),
        training_reward: bool = False,
        width: int | None = None,
        split: str = "test",
        data: Any = None,
        columns: Any = None,
        where: Any = (),
        margin: Any = None,
    ) -> None:
        table = table_arguments(scenario, DEFAULT_SCENARIO, data, columns, where)
        only_for("a table given as data=", table is not None, margin=margin)
        only_for("the lower-bound scenario", table is None, width=width)
        self.source = source = (
            table_source(table, margin, n, split) if table else make_source(scenario, n, width, split)
        )
        self.n, self.k, self.notes = source.n, whole_number("k", k), source.notes
        if self.k > self.n:
            raise InputError(f"k={self.k:,} places are more than the n={self.n:,} candidates. Lower k.")
        self.quotas = read_quotas(quotas, source.groups, self.k)
        self.no_envy = flag("no_envy", no_envy)
        self.training_reward = flag("training_reward", training_reward)
        self.revealed = revealing.read_reveal((*revealing.read_reveal(reveal), *["group"] * len(self.quotas)))
        if "score" in self.revealed and not source.has_scores:
            raise UnfitAgent("This order has no observed scores to reveal. Give Instance(observed=...).")
        if source.attributes != 1 or self.no_envy:
            check_general_size(self.n, "The no-envy optimum" if self.no_envy else "A general order")

        low = np.zeros(len(Feature), dtype=np.float32)
        low[Feature.LOG_PACE_OVER_QUANTILE] = -1
        constraints = len(self.quotas) + self.no_envy
        super().__init__(size, Box(low, np.ones_like(low)), Discrete(2), horizon=self.n, constraints=constraints)
        self.infos |= revealing.new_infos(self.revealed, size, self.n)
        self.states = new_states(size)
        self.members = np.tile(np.arange(self.n, dtype=np.int32), (size, 1))
        self.stream = np.zeros((size, field_count(source.attributes), self.n))
        self.relation = source.new_relation(size)
        self.table, self.trees, self.ranks = counting.new_counters(size, self.n, source.attributes)
        self.ledger = np.zeros((size, GROUP_PICKS + max(1, len(source.groups))))
        self.picks = np.zeros((size, self.k), dtype=np.int32)
        self.logs = np.log(np.arange(self.n + 2).clip(1))

    def begin(self, rows: np.ndarray) -> None:
        shuffled = "poset" in self.revealed or not self.source.exchangeable
        generators.draw_arrivals(rows, self.keys, self.numbers, self.states, self.members, shuffled)
        self.source.fill(self, rows)
        dynamics.begin(
            rows, self.stream, self.relation, self.members, self.table, self.ledger, self.logs, self.quotas, self.k,
            self.observations,
        )  # fmt: skip
        if self.ranks.size:
            self.trees[rows] = 0
            for row in rows:
                self.ranks[row] = counting.rank_endpoints(self.stream[row])
        if self.no_envy:
            for row in rows:
                self.ledger[row, OPTIMUM] = self.stream[row, TRUTH, self._best_arrivals(row)].sum()
        if self.revealed:
            self._reveal_first(rows)

    def advance(self) -> None:
        infos = self.infos
        dynamics.step(
            self.actions, self.stream, self.relation, self.members, self.table, self.trees, self.ranks, self.ledger,
            self.logs, self.quotas, self.picks, self.no_envy, self.training_reward, self.clock, self.done,
            self.observations, self.rewards, infos["cost"], infos["costs"],
        )  # fmt: skip
        if "comparisons" in infos:
            revealing.compare(self.stream, self.relation, self.members, self.clock, self.done, infos["comparisons"])
        if "score" in infos:
            revealing.rank_scores(self.stream, self.clock, self.done, infos["score"])
        if "group" in infos:
            revealing.name_groups(self.stream, self.clock, self.done, infos["group"])
        if "candidate" in infos:
            revealing.name_candidates(self.members, self.clock, self.done, infos["candidate"])

    def _reveal_first(self, rows: np.ndarray) -> None:
        infos = self.infos
        if "score" in infos:
            infos["score"][rows] = 1
        if "group" in infos:
            infos["group"][rows] = self.stream[rows, GROUP, 0]
        if "width" in infos:
            infos["width"][rows] = [self.arrival_order(row).width() for row in rows]
        if "poset" in infos:
            # By pool number: in arrival order it would tell who comes next.
            infos["poset"][rows] = [self.arrival_order(row).subset(self.members[row].argsort()).matrix for row in rows]
            infos["candidate"][rows] = self.members[rows, 0]

    def arrival_order(self, row: int) -> Poset:
        """The poset of the whole stream, numbered by arrival."""
        poset = ranges_of(self.stream[row])
        if not len(self.relation):
            return poset
        members = self.members[row]
        return replace(poset, explicit=self.relation[row % len(self.relation)][np.ix_(members, members)])

    def picked(self, row: int) -> np.ndarray:
        """The arrival numbers of the picks so far."""
        return self.picks[row, : int(self.ledger[row, TAKEN])].copy()

    def _best_arrivals(self, row: int) -> np.ndarray:
        fields = self.stream[row]
        return best_picks(fields[TRUTH], fields[GROUP], self.arrival_order(row), self.k, self.quotas, self.no_envy)

    def problem(self, row: int) -> SecretaryProblem:
        shown = "group" in self.revealed
        return SecretaryProblem(
            name="secretary",
            scenario=self.source.name,
            horizon=self.n,
            action_space=Discrete(2),
            cost_limits=(0.0,) * self.infos["costs"].shape[1],
            n=self.n,
            k=self.k,
            groups=self.source.groups if shown else (),
            group_shares=self.source.group_shares if shown else (),
            quotas=tuple(self.quotas.tolist()) or None,
            no_envy=self.no_envy,
        )

    def oracle(self, row: int) -> Optimum:
        """``solution`` holds the best picks' numbers among the episode's candidates, ``value`` their true total."""
        chosen = np.sort(self.members[row, self._best_arrivals(row)]).astype(np.int64)
        return Optimum(chosen, self.ledger.item(row, OPTIMUM))

    def regret(self, row: int) -> float:
        return 1 - dynamics.ratio(self.ledger.item(row, GAINED), self.ledger.item(row, OPTIMUM))

    def metrics(self, row: int) -> Metrics:
        ledger = self.ledger[row].tolist()
        ratio = dynamics.ratio(ledger[GAINED], ledger[OPTIMUM])
        metrics: Metrics = {
            "reward": ratio,
            "regret": 1 - ratio,
            "realised_regret": 1 - ratio,
            "violation": ledger[VIOLATION],
            "ratio": ratio,
            "filled": ledger[TAKEN],
        }
        sizes = np.bincount(self.stream[row, GROUP].astype(np.int64), minlength=len(self.source.groups)).tolist()
        for name, picks, size in zip(self.source.groups, ledger[GROUP_PICKS:], sizes, strict=False):
            metrics[f"selection_rate/{name}"] = picks / size if size else None
        return metrics

    def guard(self, projection: str) -> Guard:
        return SecretaryGuard(self)

    def describe(self, row: int) -> str:
        from fair_envs.secretary.render import describe

        return describe(self, row)

    def draw(self, figure: "Figure", row: int) -> None:
        from fair_envs.secretary.render import draw

        draw(self, figure, row)
