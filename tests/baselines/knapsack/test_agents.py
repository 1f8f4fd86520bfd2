import numpy as np
import pytest

from baselines.knapsack.best_blind import BestBlind, average_instance
from baselines.knapsack.constants import TUNED
from baselines.knapsack.generalist import Steered
from baselines.knapsack.learn_generalist import train
from baselines.knapsack.model import RIDGE, Model
from baselines.knapsack.posterior import Posterior
from baselines.knapsack.primal_dual import PrimalDual
from baselines.knapsack.separate_fits import SeparateFits
from fair_envs import InputError, evaluate, make_task
from fair_envs.knapsack import Instance
from fair_envs.knapsack.features import context_maps
from fair_envs.knapsack.regression import fit_logistic, sigmoid

AGENTS = ["greedy", "primal-dual", "doubling", "free-adagrad", "empirical-lp", "thompson", "paced-ucb", "generalist"]


def shifting(rng):
    """Episodes that differ in their link, and in how many features they have."""
    labels = rng.uniform(0.1, 0.9, 12)
    rewards = np.column_stack([rng.uniform(0.2, 0.8, 12 if rng.random() < 0.5 else 1) * np.ones(12), labels])
    return Instance(
        rng.normal(size=(12, 2)), list("ab") * 6, rewards, labels, link=str(rng.choice(["linear", "logistic"]))
    )


def regret(task, agent, episodes, **settings):
    return evaluate(task, agent, episodes, enforce=True, **settings).summary()["regret"]


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        *((agent, {"scenario": shifting, "criterion": "equal-opportunity", "tolerance": 0.1}) for agent in AGENTS),
        ("primal-dual", {"scenario": "random", "known_costs": False}),
        ("best-blind", {"scenario": "random"}),
    ],
)
def test_an_episode_does_not_depend_on_its_batch(agent, settings):
    together = evaluate("knapsack", agent, 6, enforce=True, horizon=150, **settings).rows
    alone = evaluate(make_task("knapsack", enforce=True, horizon=150, **settings), agent, 6).rows
    assert together == alone


def taught(kind, link, *prior):
    rng, maps = np.random.default_rng(0), context_maps(2, 2)[:, None]
    contexts, groups = rng.normal(size=(900, 2)).astype(np.float32), rng.integers(2, size=900)
    features = np.column_stack([np.ones(900), contexts, 2 * groups - 1])
    targets = 1.0 * (rng.random(900) < sigmoid(features @ [0.5, 1, -1, 0.5]))
    model = kind([maps], [link], *prior)
    for t in range(900):
        model.add(contexts[t, None], groups[t, None], np.zeros(1, int), targets[t, None])
    seen = model.tallies["fitted"].item()
    assert seen > 850
    return model, features[:seen], targets[:seen]


def test_the_model_agrees_with_a_fit_from_scratch():
    model, features, targets = taught(Model, "logistic")
    assert model.weights[0] == pytest.approx(fit_logistic(features, targets, RIDGE), abs=1e-4)


@pytest.mark.parametrize("link", ["linear", "logistic"])
def test_fitting_episodes_together_or_apart_gives_the_same_model(link):
    together, apart = (taught(kind, link)[0] for kind in (Model, SeparateFits))
    assert together.lines == pytest.approx(apart.lines) and together.spreads == pytest.approx(apart.spreads)


def test_the_logistic_posterior_stays_near_a_fit_from_scratch():
    model, features, targets = taught(Posterior, "logistic", 1.0, 0.0)
    assert model.weights[0] == pytest.approx(fit_logistic(features, targets, 0.25), abs=0.02)


def test_draws_follow_the_linear_posterior():
    model, features, targets = taught(Posterior, "linear", 2.0, 0.0)
    inverse, point = np.linalg.inv(2 * np.eye(4) + features.T @ features), np.array([1, 2, -1, 1])
    place = np.float32([[2, -1]]), np.ones(1, int)
    mean, high = (model.values(*place, np.zeros((1, 4)), np.full(1, z)).item() for z in (0.0, 1.0))
    moves = [model.values(*place, draw[None], np.zeros(1)).item() - mean for draw in np.eye(4)]
    assert mean == pytest.approx(0.5 + point @ inverse @ features.T @ (targets - 0.5))
    assert [np.linalg.norm(moves), high - mean] == pytest.approx([np.sqrt(point @ inverse @ point) / 2] * 2)


def test_a_given_constant_wins_over_a_tuned_one():
    agent, tuned = PrimalDual("tuned", bonus=0.025), TUNED["primal-dual"]
    assert (agent.bonus, agent.step) == (0.025, tuned["step"]) != (tuned["bonus"], 2.0)
    with pytest.raises(InputError, match="tuned"):
        PrimalDual("tunde")


def test_best_blind_ignores_feedback():
    env = make_task("knapsack/mortgage", criterion="equal-opportunity", horizon=300)
    (observation, info), agents = env.reset(seed=0), (BestBlind(), BestBlind())
    for agent in agents:
        agent.reset(env.unwrapped.problem, np.random.default_rng(0))
    reward, actions = 0.0, []
    for _ in range(300):
        actions.append(agents[0].act(observation, reward, info))
        assert agents[1].act(observation, 1 - reward, info | {"costs": -info["costs"]}) == actions[-1]
        observation, reward, _, _, info = env.step(actions[-1])
    assert 0 < np.mean(actions) < 1


def test_best_blind_plays_a_fixed_scenario_by_heart_and_loses_to_learners_on_a_drawn_one():
    blind, learner = (regret("knapsack/mortgage", each, 64, horizon=2000) for each in ("best-blind", "thompson"))
    assert blind["high"] < learner["low"]
    blind, learner = (regret("knapsack/random", each, 64, horizon=2000) for each in ("best-blind", "thompson"))
    assert blind["low"] > 3 * learner["high"]


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["drawn-court", "drawn-mortgage"])
def test_best_blind_earns_what_the_best_table_would(scenario):
    """On the average instance itself, its regret is what another blind policy could gain: under a tenth of 200."""
    average, env = average_instance(scenario), make_task(f"knapsack/{scenario}")

    class OnTheAverage(BestBlind):
        def reset_batch(self, problems, rngs):
            super().reset_batch([env.unwrapped.problem] * len(problems), rngs)

    settings = {"budgets": {"2": 0.05, "1": 0.2}, "tolerance": 0.05} if scenario == "drawn-court" else {}
    assert regret("knapsack", OnTheAverage, 32, scenario=average, **settings)["mean"] < 20


@pytest.mark.parametrize("agent", ["paced-ucb", "generalist"])
def test_paced_prices_beat_a_fixed_step_and_keep_the_limit_unaided(agent):
    paced, fixed = (evaluate("knapsack/random", each, 64, horizon=3000).summary() for each in (agent, "primal-dual"))
    assert paced["regret"]["high"] < fixed["regret"]["low"]
    assert paced["violation"]["mean"] < 1


@pytest.mark.slow
def test_training_moves_the_generalist():
    run = train(0, generations=2, rounds_each=20_000)
    assert np.abs(run["steering"]).max() > 0
    assert regret("knapsack/random", Steered(run["steering"], run["prior"]), 8, horizon=2000)["mean"] < 40
