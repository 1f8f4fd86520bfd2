import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from fair_envs import InputError, evaluate
from fair_envs.core.env import base_of
from fair_envs.core.registry import ENV_IDS, find_room
from fair_envs.evaluation.tasks import Task
from fair_envs.training import Trainer
from fair_envs.training.recipes import recipe_for

TASKS = [f"{problem}/{scenario}" for problem in ENV_IDS for scenario in find_room(problem).scenarios]
# Every policy scores as random does where enforcement allows one action alone, or no comparison shows who is valued.
UNLEARNABLE = ("knapsack/court-paper", "secretary/lower-bound")


def regret(task, agent, episodes, **settings):
    return evaluate(task, agent, episodes, **settings).summary()["regret"]


@pytest.mark.slow
def test_stock_ppo_beats_first_k():
    envs = make_vec_env("PosetSecretary-v0", 8, seed=0, env_kwargs={"n": 30, "k": 3})
    model = PPO("MlpPolicy", envs, n_steps=256, batch_size=256, learning_rate=1e-3, seed=0).learn(40_000)
    learned, first = (regret("secretary/interval", agent, 300, n=30, k=3) for agent in (model, "first-k"))
    assert learned["high"] < first["low"] - 0.15


def assert_beats_random(task, policy, episodes, **settings):
    """Under enforcement where there is any, since breaking a constraint can lower regret."""
    try:
        Task.parse(task, enforce=True, **settings).make()
        settings["enforce"] = True
    except InputError:
        pass
    learned, chance = (regret(task, agent, episodes, **settings) for agent in (policy, "random"))
    assert learned["high"] < chance["low"]


@pytest.mark.parametrize(
    ("task", "steps", "settings", "algorithm"),
    [
        ("secretary/interval", 60_000, {"n": 30, "k": 3}, "ppo"),
        ("pricing/linear", 20_000, {}, "ppo"),
        ("knapsack/parity", 40_000, {"horizon": 200}, "maskable-ppo"),
        ("biased/misleading", 20_000, {"horizon": 200}, "ppo"),
        pytest.param(
            "game/forecasting", 200_000, {"horizon": 200, "nature": "stochastic"}, "ppo", marks=pytest.mark.slow
        ),
    ],
)
def test_a_short_run_learns(task, steps, settings, algorithm):
    policy = Trainer(task, algorithm, steps, hyper={"envs": 64, "batch_size": 512}, **settings).train()
    assert_beats_random(task, policy, 100, **settings)


@pytest.mark.parametrize("task", TASKS)
def test_the_default_budget_finishes_many_episodes(task):
    task = Task.parse(task)
    recipe = recipe_for(task, "ppo", {})
    batch = base_of(Task(task.problem, {**recipe.settings, **task.settings}).make(interface=recipe.interface)).batch
    decisions = len(batch.step_ends) or batch.horizon / (recipe.controller or {}).get("period", 1)
    assert recipe.envs * (recipe.steps // recipe.envs // decisions) >= 100


@pytest.mark.slow
@pytest.mark.parametrize("task", [task for task in TASKS if task not in UNLEARNABLE])
def test_the_default_budget_improves_on_random(task):
    policy = Trainer(task).train()
    assert len(policy.record.curve) >= 5
    assert_beats_random(task, policy, 256)
