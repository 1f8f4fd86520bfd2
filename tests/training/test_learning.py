import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from fair_envs import evaluate
from fair_envs.training import load_model


def regret(task, agent, episodes, **settings):
    return evaluate(task, agent, episodes, **settings).summary()["regret"]


@pytest.mark.slow
def test_stock_ppo_beats_first_k():
    envs = make_vec_env("PosetSecretary-v0", 8, seed=0, env_kwargs={"n": 30, "k": 3})
    model = PPO("MlpPolicy", envs, n_steps=256, batch_size=256, learning_rate=1e-3, seed=0).learn(40_000)
    learned, first = (regret("secretary/interval", agent, 300, n=30, k=3) for agent in (model, "first-k"))
    assert learned["high"] < first["low"] - 0.15


@pytest.mark.parametrize(
    ("task", "steps", "settings", "flags"),
    [
        ("secretary/interval", 100_000, {"n": 30, "k": 3}, ()),
        ("pricing/linear", 100_000, {}, ()),
        ("knapsack/parity", 100_000, {"horizon": 200}, ("--algo", "maskable-ppo")),
        ("biased/misleading", 100_000, {"horizon": 200}, ()),
        ("game/forecasting", 200_000, {"horizon": 200, "nature": "stochastic"}, ()),
    ],
)
def test_a_short_run_learns(cli, tmp_path, task, steps, settings, flags):
    sets = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
    code, _, errors = cli(
        "train",
        task,
        *sets,
        *flags,
        "--steps",
        steps,
        "--hyper",
        "envs=64",
        "--hyper",
        "batch_size=512",
        "--episodes",
        2,
        "--agent",
        "random",
        "--out",
        tmp_path / "model.zip",
    )
    assert code == 0, errors
    enforce = not task.startswith(("game", "biased"))
    learned, chance = (
        regret(task, agent, 40, enforce=enforce, **settings) for agent in (load_model(tmp_path / "model.zip"), "random")
    )
    assert learned["high"] < chance["low"]
