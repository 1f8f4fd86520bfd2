import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from fair_envs import InputError, game

ID = "ApproachabilityGame-v0"


def outcomes(scenario, declare, count=3):
    env, rng = gym.make_vec(ID, count, scenario=scenario, horizon=200), np.random.default_rng(0)
    env.reset(seed=0)
    width, seen = env.single_action_space.n, []
    for _ in range(200):
        actions = rng.integers(width, size=count)
        lies = 0.01 * np.eye(width)[actions] + 0.99 * np.eye(width)[rng.integers(width, size=count)]
        seen.append(env.step(declare(actions, lies))[-1]["last_outcome"])
    return np.array(seen)


@pytest.mark.parametrize("scenario", ["forecasting", "drawn-forecasting", "drawn-matching"])
def test_only_the_fixed_scenarios_believe_a_declared_lottery(scenario):
    plain, declared = outcomes(scenario, lambda actions, _: actions), outcomes(scenario, game.MixedRows)
    assert np.array_equal(plain, declared) == scenario.startswith("drawn")
    assert_equal(outcomes(scenario, lambda *both: list(map(game.Mixed, *both))), declared)


@pytest.mark.parametrize("mixture", [[0.5, 0.6], [0, 1], [1.5, -0.5], [np.nan, 1], [1, 0, 0]])
def test_an_unsound_lottery_is_refused(mixture):
    single, many = gym.make(ID, scenario="matching"), gym.make_vec(ID, 2, scenario="matching")
    for env, action in [(single, game.Mixed(0, mixture)), (many, game.MixedRows(np.zeros(2, int), [[1, 0], mixture]))]:
        env.reset(seed=0)
        with pytest.raises(InputError, match="2 chances that sum to 1"):
            env.step(action)


@pytest.mark.parametrize("aware", [False, True])
def test_the_reactive_nature_picks_what_a_dense_sum_does(aware):
    env, rng = gym.make(ID, aware=aware, horizon=150), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    problem, law, total, pushed = env.unwrapped.problem, env.unwrapped.batch.instance(0).law, np.zeros(22), 0
    for rounds in range(150):
        context, mixture = info["context"], rng.dirichlet(np.ones(10))
        outwards = mixture @ (problem.payoffs[context] @ problem.target.excess(total / max(1, rounds)))
        info = env.step(game.Mixed(rng.choice(10, p=mixture), mixture))[-1]
        zero, one = outwards[int(info["last_group"] > 0)] if aware else law[context] @ outwards
        if abs(one - zero) > 1e-9:
            pushed += 1
            assert info["last_outcome"] == (one > zero)
        total += info["payoff"]
    assert pushed > 100


def test_drawn_laws_differ_and_arrivals_follow_them():
    env = gym.make_vec(ID, 40, scenario="drawn-forecasting", horizon=3000)
    env.reset(seed=0)
    laws = np.array([env.unwrapped.batch.instance(row).law for row in range(40)])
    for _ in range(3000):
        observations = env.step(np.zeros(40, int))[0]
    assert_allclose(observations[:, -16:], laws.reshape(40, 16), atol=0.03)
    variations = np.abs(np.diff(laws / laws.sum(axis=1, keepdims=True))).sum(axis=(1, 2)) / 2
    limits = np.array([problem.cost_limits for problem in env.unwrapped.problems])
    assert_allclose(limits, np.column_stack([0.1 * variations + 0.05, 0.9 * variations]))
    favours = (np.diff(laws) > 0).mean(axis=0)
    assert favours.min() > 0.25 and favours.max() < 0.75, "a context does not give its group away"


@pytest.mark.parametrize("action", [0, 1])
def test_the_drawn_matching_nature_leans_away_from_the_learners_habit(action):
    env = gym.make_vec(ID, 30, scenario="drawn-matching", horizon=1000)
    env.reset(seed=0)
    cells = env.unwrapped.batch.cells
    expected = 0.7 * (cells["chance"] * cells["rate"]).sum(axis=(1, 2)) + 0.3 * (1 - action)
    found = np.mean([env.step(np.full(30, action))[-1]["last_outcome"] for _ in range(1000)], axis=0)
    assert_allclose(found, expected, atol=0.06)


def test_context_no_regret_matches_a_count_by_hand():
    env, rng = gym.make(ID, scenario="drawn-matching", horizon=300), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    regrets = np.zeros((8, 2, 2))
    for action in rng.integers(2, size=300):
        context, info = info["context"], env.step(action)[-1]
        outcome = info["last_outcome"]
        regrets[context, int(info["last_group"] > 0)] += np.eye(2)[outcome] - (action == outcome)
    regrets /= 300 * env.unwrapped.problem.group_shares[:, None]
    assert info["distance"] == pytest.approx(np.linalg.norm(regrets.clip(0)))
    assert info["cost"] == pytest.approx(300 * regrets.max())


def test_games_that_cannot_be_built_say_why():
    with pytest.raises(InputError, match="does not draw its own"):
        gym.make(ID, scenario="drawn-matching", law=[[0.5, 0.5]])
    with pytest.raises(InputError, match="With context-no-regret"):
        gym.make(ID, law=np.full((500, 2), 1e-3), objectives=["context-no-regret"])
