import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fair_envs
from baselines.pricing.epochwise import Ties
from baselines.pricing.tracker import Tracker
from fair_envs.pricing import Instance, Line
from tests.baselines.pricing.test_known_answers import blocks
from tests.pricing import brute

LEARNERS = ["cautious-line", "cautious-spline", "cautious-logit", "generalist"]


def regret(task, agent, episodes=64, **arguments):
    return fair_envs.evaluate(task, agent, episodes, **arguments).to_frame()["regret"].to_numpy()


@pytest.mark.parametrize("roughness", [0, 3])
def test_the_tracker_is_the_gaussian_posterior_written_out(roughness):
    rng = np.random.default_rng(0)
    x, values, variances = np.sort([0, *rng.random(7)]), rng.normal(size=8), rng.uniform(0.01, 0.1, 8)
    tracker = Tracker(1.0, 0.5, roughness)
    for point in zip(x, values, variances, strict=True):
        tracker.add(*point)
    low, high = np.minimum.outer(x, x), np.maximum.outer(x, x)
    prior = 1e7 + 0.5 * np.outer(x, x) + roughness * low**2 * (3 * high - low) / 6
    wanted = np.array([prior[-1], 0.5 * x + roughness * x**2 / 2])  # covariances with the last level and slope
    weights = np.linalg.solve(prior + np.diag(variances), wanted.T).T
    assert [tracker.level, tracker.slope] == pytest.approx([x[-1], 1] + weights @ (values - x), abs=1e-5)
    both = np.array([[prior[-1, -1], wanted[1, -1]], [wanted[1, -1], 0.5 + roughness * x[-1]]]) - weights @ wanted.T
    assert tracker.error(-1, np.array(0.7)) ** 2 == pytest.approx([-1, 0.7] @ both @ [-1, 0.7], abs=1e-5)


@settings(max_examples=20)
@given(st.integers(0, 999))
def test_settled_steps_reach_the_weighted_projection(seed):
    rules, rng = gym.make("CFTDPricing-v0").unwrapped.problem.rules, np.random.default_rng(seed)
    x, wishes, give = rules.down(rng.uniform(0, 0.3, 3)), rng.uniform(-0.1, 0.2, 3), rng.uniform(0.5, 2, 3)
    steps = Ties(rules).settle(x[None], wishes[None], give[None], rounds=300)[0].clip(min=0)
    assert x + steps == pytest.approx(rules.nearest(x + wishes, floor=x, weights=1 / give), abs=1e-5)


@settings(max_examples=40)
@given(brute.rules(), st.sampled_from([*LEARNERS, "best-blind"]), st.sampled_from([1, 2, 25]))
def test_no_learner_breaks_any_rule_on_the_bare_env(drawn, agent, horizon):
    count, rule = drawn
    holds, metrics = blocks(agent, segments=count, horizon=horizon, **rule)
    path = np.repeat([hold.action for hold in holds], [hold.periods for hold in holds], axis=0)
    assert len(path) == horizon and not brute.violations(path, **rule).any() and metrics["violation"] == 0


@pytest.mark.parametrize("agent", LEARNERS)
def test_a_score_depends_on_neither_the_batch_nor_the_interface(agent):
    together = fair_envs.evaluate("pricing/curved", agent, 5)
    assert regret("pricing/curved", agent, 1)[0] == together.rows[0]["regret"]
    as_holds = blocks(agent, together.seeds[0], scenario="curved", noise=False)[1]["regret"]
    assert as_holds == pytest.approx(regret("pricing/curved", agent, 1, noise=False)[0], rel=1e-3)


@pytest.mark.parametrize(
    ("task", "agent", "times"),
    [("logit", "cautious-logit", 3), ("curved", "cautious-spline", 3), ("linear", "cautious-line", 6)]
    + [("curved", f"generalist,training_seed={run}", 4) for run in range(3)],
)
def test_learning_beats_the_best_blind_policy(task, agent, times):
    assert times * regret(f"pricing/{task}", agent).mean() < regret(f"pricing/{task}", "best-blind").mean()


def test_a_spline_recovers_where_a_line_is_misled():
    line, spline = (regret("pricing/logit", agent, 32, horizon=10**6).mean() for agent in LEARNERS[:2])
    assert 3 * spline < line


@pytest.mark.parametrize("agent", ["cautious-line", "cautious-spline", "generalist"])
def test_the_units_of_money_and_demand_do_not_matter(agent):
    def market(money, size):
        return Instance([Line(1.4 * size, -size / money)], list_price=money, min_price=0.4 * money, noise=0.1 * size)

    small, large = (regret("pricing", agent, 2, scenario=market(*units)) for units in ((1, 1), (20, 300)))
    assert large == pytest.approx(6000 * small, rel=1e-4)


def test_cautious_logit_refuses_demand_that_is_no_share():
    with pytest.raises(fair_envs.UnfitAgent, match="share of customers"):
        regret("pricing/fish-markets", "cautious-logit")


def test_best_blind_has_a_fixed_markets_optimum_and_beats_every_constant():
    assert regret("pricing/cinema", "best-blind", 1) == pytest.approx(0, abs=1e-6)
    assert regret("pricing/fish", "best-blind", 1, unit_cost=0.2, list_price=2.0) == pytest.approx(0, abs=1e-2)
    blind = regret("pricing", "best-blind", 150, segments=1).mean()
    constants = [regret("pricing", f"fixed-price,price={price}", 150, segments=1).mean() for price in (0.66, 0.7, 0.74)]
    assert blind < 1.01 * min(constants)
