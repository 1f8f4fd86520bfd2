"""The shipped policies, three training runs each, against baselines with their usual and their tuned settings."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from joblib import Parallel, delayed

import fair_envs
from baselines.pretrained import RUNS, shipped
from fair_envs.bench.intervals import mean_interval, paired_interval
from fair_envs.core.batch import Metrics
from fair_envs.core.scores import with_interval
from fair_envs.core.seeds import scoring_seed
from fair_envs.secretary.scenarios import SCENARIOS
from fair_envs.training import TrainedPolicy
from fair_envs.training.controller import make_controller
from fair_envs.wrappers import vector

#: No baseline was tuned on this seed.
EPISODES, SEED = 1000, 0
KNAPSACK_BASELINE_EPISODES = 200
#: the last agent is the rival that the others are compared with, episode by episode
AGENTS = {
    "secretary/interval": ("pretrained", "pretrained-fair", "ada-threshold", "pace", "pace,leniency=0.6"),
    "secretary/admissions": ("pretrained", "pretrained-fair", "ada-threshold", "pace,leniency=0.8", "pace"),
    "pricing/linear": ("pretrained", "c2-lgd", "cautious-ls", "cautious-ls,caution=0.5,probing=0.25"),
    "knapsack/random": ("pretrained", "primal-dual", "primal-dual,step=0.5,bonus=0.1"),
}
AGENTS |= {
    f"secretary/{name}": ("pretrained-fair", "ada-threshold") for name in SCENARIOS if f"secretary/{name}" not in AGENTS
}


def play_in_blocks(policy: TrainedPolicy) -> list[Metrics]:
    """All the knapsack episodes at once, which one at a time would take ten minutes."""
    envs: Any = gym.make_vec("KnapsackBandit-v0", EPISODES, scenario="random")
    envs = vector.RecordRegret(vector.EnforceConstraints(envs), curve_points=0)
    observations, infos = envs.reset(seed=[scoring_seed(SEED, episode) for episode in range(EPISODES)])
    controller = make_controller(policy.record.recipe["controller"], envs.unwrapped.problems)
    rng = np.random.default_rng(SEED) if policy.record.sampled else None
    for played in range(envs.unwrapped.problem.horizon):
        if played % controller.period == 0:
            controller.steer(policy.network.actions(controller.summary(observations), None, rng))
        observations, rewards, _, _, infos = envs.step(controller.choose(observations, infos))
        controller.learn(rewards, infos)
    return envs.metrics


def play(task: str, agent: str) -> np.ndarray:
    """(2, runs, episodes): regret and violation."""
    if task == "knapsack/random" and agent == "pretrained":
        runs = [play_in_blocks(policy) for policy in shipped()[task]]
    elif task == "knapsack/random":
        runs = [fair_envs.evaluate(task, agent, KNAPSACK_BASELINE_EPISODES, SEED, enforce=True).rows]
    else:
        names = [f"{agent},training_seed={run}" for run in range(RUNS)] if agent.startswith("pretrained") else [agent]
        runs = [fair_envs.evaluate(task, name, EPISODES, SEED).rows for name in names]
    return np.array([[[row[key] for row in rows] for rows in runs] for key in ("regret", "violation")])


def main(out: Path) -> None:
    for task, agents in AGENTS.items():
        played = Parallel(2)(delayed(play)(task, agent) for agent in agents)
        rival = played[-1][0]
        for agent, (regrets, violations) in zip(agents, played, strict=True):
            difference = paired_interval(regrets[:, : rival.shape[1]], rival)
            print(
                f"{task:<23} {agent:<37} regret {with_interval(mean_interval(regrets))}, "
                f"less the last's {with_interval(difference)}; violation {violations.max():g}",
                flush=True,
            )
