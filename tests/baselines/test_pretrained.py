import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baselines.pretrained.fair_secretary import PARAMETERS, FairSecretary, shipped
from baselines.pretrained.fair_simulator import Episodes
from fair_envs import audit, evaluate
from fair_envs.evaluation.episodes import play_episode
from fair_envs.wrappers import RecordRegret


def trained():
    return np.array(shipped()["runs"][0]["interval"])


@pytest.mark.parametrize(
    ("task", "agent", "rival", "episodes"),
    [
        ("secretary/interval", "pretrained", "pace", 200),
        ("secretary/interval", "pretrained-fair", "pace", 200),
        ("secretary/group", "pretrained-fair", "ada-threshold", 200),
        ("pricing/linear", "pretrained", "c2-lgd", 100),
    ],
)
def test_shipped_policies_beat_the_baselines(task, agent, rival, episodes):
    ours, theirs = (evaluate(task, each, episodes) for each in (agent, rival))
    assert ours.violations == 0
    assert ours.summary()["regret"]["high"] < theirs.summary()["regret"]["low"]


def test_the_training_simulator_plays_as_the_agent_does():
    parameters = trained()
    drawn = next(Episodes.stream("interval", 20, 40, 0))
    env = RecordRegret(gym.make("PosetSecretary-v0", n=40, k=4, reveal=("comparisons",)))
    played = [play_episode(env, FairSecretary(), seed).metrics["ratio"] for seed in range(20)]
    assert drawn.ratios(np.array([parameters]), 4)[0] == pytest.approx(played, abs=1e-5)


@settings(max_examples=4)
@given(st.integers(0, 10**6))
def test_the_class_is_fair_whatever_its_parameters(seed):
    agent = FairSecretary(parameters=trained() + np.random.default_rng(seed).normal(size=PARAMETERS))
    assert not audit("secretary/interval", agent, effort="glance").violations
