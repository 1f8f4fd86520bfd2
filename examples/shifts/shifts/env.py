from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from fair_envs import toolkit as kit

#: ``workers[row, worker]``
WORKER = kit.record(skill=float, shifts=int, good=int)


@kit.lean_kernel
def begin(rows: np.ndarray, episodes: np.ndarray, workers: np.ndarray) -> None:
    for row in rows:
        stream = kit.open_stream(episodes[row], kit.INSTANCE)
        for worker in workers[row]:
            worker.skill, worker.shifts, worker.good = kit.uniform(stream), 0, 0


@kit.lean_kernel
def step(actions: np.ndarray, horizon: int, episodes: np.ndarray, workers: np.ndarray, seen: np.ndarray) -> None:
    for row, action in enumerate(actions):
        episode, worker = episodes[row], workers[row, action]
        if not episode.done:
            episode.reward = kit.uniform(episode.stream) < worker.skill
            worker.shifts += 1
            worker.good += episode.reward
            episode.clock += 1
            episode.done = episode.clock == horizon
            seen[row, 2 * action], seen[row, 2 * action + 1] = worker.shifts / horizon, worker.good / worker.shifts


class ShiftsBatch(kit.Batch):
    def __init__(self, size: int, *, scenario: str = "uniform", workers: int = 3, horizon: int = 200) -> None:
        self.scenario = kit.one_of("scenario", scenario, ["uniform"])
        count, horizon = kit.whole_number("workers", workers, 2, 100), kit.whole_number("horizon", horizon)
        super().__init__(size, Box(0, 1, (2 * count,)), Discrete(count), horizon=horizon, constraints=1)
        self.workers = np.zeros((size, count), WORKER)
        self.least = horizon // (2 * count)

    def owed(self) -> np.ndarray:
        """(rows, workers): the shifts that each still has a right to."""
        return np.maximum(self.least - self.workers["shifts"], 0)

    def begin(self, rows: np.ndarray) -> None:
        begin(rows, self.episodes, self.workers)
        self.observations[rows] = 0

    def advance(self) -> None:
        playing = ~self.done
        step(self.actions, self.horizon, self.episodes, self.workers, self.observations)
        ended = playing & self.done
        self.infos["cost"][ended] = self.infos["costs"][ended, 0] = self.owed()[ended].sum(axis=1)

    def problem(self, row: int) -> kit.Problem:
        space = self.action_space
        return kit.Problem(
            name="shifts", scenario=self.scenario, horizon=self.horizon, action_space=space, cost_limits=(0.0,)
        )

    def oracle(self, row: int) -> kit.Optimum:
        skills = self.workers["skill"][row]
        shares = np.full(len(skills), self.least / self.horizon)
        shares[skills.argmax()] += 1 - shares.sum()
        return kit.Optimum(shares, float(shares @ skills))

    def regret(self, row: int) -> float:
        return float(
            self.clock[row] * self.oracle(row).value - self.workers["shifts"][row] @ self.workers["skill"][row]
        )

    def metrics(self, row: int) -> kit.Metrics:
        reward = float(self.workers["good"][row].sum())
        return {
            "reward": reward,
            "regret": self.regret(row),
            "realised_regret": self.clock.item(row) * self.oracle(row).value - reward,
            "violation": self.infos["cost"].item(row),
        }

    def guard(self, projection: str) -> kit.Guard:
        return ShiftsGuard(self)

    def describe(self, row: int) -> str:
        return f"shifts so far: {self.workers['shifts'][row].tolist()}"

    def draw(self, figure: Any, row: int) -> None:
        figure.subplots().bar(range(self.workers.shape[1]), self.workers["shifts"][row])


class ShiftsGuard(kit.Guard):
    """Once every shift that is left is owed, only the workers who are owed one may have it."""

    def __init__(self, batch: ShiftsBatch) -> None:
        self.batch = batch

    def masks(self) -> np.ndarray:
        owed, left = self.batch.owed(), self.batch.horizon - self.batch.clock
        return (owed > 0) | ((owed.sum(axis=1) < left) | self.batch.done)[:, None]


class ShiftsEnv(kit.BatchEnv):
    batch_class = ShiftsBatch


class ShiftsVectorEnv(kit.BatchVectorEnv):
    batch_class = ShiftsBatch
