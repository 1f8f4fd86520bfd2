"""Roles and caps against their definitions: seats matched by trial, and picks counted by group."""

from itertools import combinations, permutations

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fair_envs import InputError
from fair_envs.secretary import Instance, posets
from fair_envs.wrappers import RecordRegret, vector

ROLES = [(2, 0.8), (4, 0.15), (4, 0.1)]
CAPS = [(["distance 2", "distance 3", "distance 4"], 5), (["distance 3", "distance 4"], 2)]


def make(**settings):
    return gym.make("PosetSecretary-v0", **settings)


def check_against(fits, scores, k, wanted, **settings):
    """``fits(slate)`` is the definition. The agent takes the ``wanted`` candidates."""
    env = RecordRegret(make(k=k, reveal=("poset",), **settings))
    observation, info = env.reset(seed=1)
    slates = [list(slate) for size in range(k + 1) for slate in combinations(range(len(scores)), size)]
    optimum = env.unwrapped.oracle()
    assert optimum.value == max(scores[slate].sum() for slate in slates if fits(slate))
    assert fits(optimum.solution.tolist()) and scores[optimum.solution].sum() == optimum.value
    seated, picks = [], []
    while "regret" not in info:
        current = info["candidate"]
        fitting, accept = fits([*seated, current]), wanted[current]
        assert (observation[11] > 0) == fitting
        observation, reward, _, _, info = env.step(accept)
        assert info["costs"].tolist() == [info["cost"]] == [accept and not fitting]
        seated += [current] * (accept and fitting)
        picks += [current] * accept
    assert info["violation"] == len(picks) - len(seated)
    assert reward == pytest.approx(scores[picks].sum() / optimum.value if optimum.value else 1)


def drawn(data, values, count):
    return data.draw(st.lists(values, min_size=count, max_size=count))


@given(st.lists(st.integers(1, 2), min_size=1, max_size=3).filter(lambda seats: sum(seats) < 5), st.data())
def test_roles_are_a_matching_of_picks_to_seats(seats, data):
    scores = np.array(drawn(data, st.integers(0, 5), 6), dtype=float)
    qualified = np.reshape(drawn(data, st.booleans(), 6 * len(seats)), (6, -1))
    chairs = np.repeat(np.arange(len(seats)), seats).tolist()

    def fits(slate):
        return any(qualified[slate, list(seating)].all() for seating in permutations(chairs, len(slate)))

    pool = Instance(scores, posets.total(scores), qualified=qualified)
    roles = [(count, 0.5) for count in seats]
    check_against(fits, scores, sum(seats), drawn(data, st.booleans(), 6), scenario=pool, roles=roles)


@given(st.integers(1, 5), st.data())
def test_caps_count_the_picks_from_their_groups(k, data):
    scores, groups = np.array(drawn(data, st.integers(0, 5), 7), dtype=float), np.array(list("aabbccd"))
    caps = list(zip((["a", "b", "c"], ["a", "b"], ["c"]), drawn(data, st.integers(0, 3), 3), strict=True))

    def fits(slate):
        return all(np.isin(groups[slate], names).sum() <= cap for names, cap in caps)

    pool = Instance(scores, posets.total(scores), groups)
    check_against(fits, scores, k, drawn(data, st.booleans(), 7), scenario=pool, caps=caps)


def test_the_best_candidate_moves_over_to_free_a_seat():
    qualified = [[role in text for role in "ABC"] for text in ("AB", "A", "A", "C", "B")]
    scores = [5, 4, 3, 2, 1]
    env = make(scenario=Instance(scores, posets.total(scores), qualified=qualified), k=3, roles=[(1, 0.5)] * 3)
    env.reset(seed=0)
    assert env.unwrapped.oracle().value == 11


def test_qualifications_are_drawn_independently_with_their_chances():
    envs = gym.make_vec("PosetSecretary-v0", 200, roles=ROLES, reveal=())
    rows = [envs.reset(seed=0)[1], *(envs.step(np.zeros(200, dtype=int))[4] for _ in range(199))]
    types = np.concatenate([info["qualified"] for info in rows]) @ [1, 2, 4]
    assert envs.unwrapped.problem.limits.shares[0b011] == pytest.approx(0.8 * 0.15 * 0.9)
    assert_allclose(np.bincount(types) / len(types), envs.unwrapped.problem.limits.shares, atol=0.008)


CHAINS = {"scenario": "lower-bound", "caps": [(["chain 2", "chain 3", "chain 4"], 5), (["chain 3", "chain 4"], 2)]}


@pytest.mark.parametrize("settings", [{"roles": ROLES}, CHAINS], ids=["roles", "caps"])
def test_a_million_hostile_steps_break_nothing_under_the_guard(settings):
    """The judge counts for itself, by Hall's condition or by group."""
    size, rng = 1000, np.random.default_rng(0)
    eagerness = rng.choice([0.1, 0.5, 1.0], size)

    def breaches(envs, steps):
        info, used, broken = envs.reset(seed=0)[1], 0, 0
        ended = np.zeros(size, dtype=bool)
        for _ in range(steps):
            if "roles" in settings:
                sets = (np.arange(8)[:, None] >> np.arange(3) & 1).astype(bool)
                inside, most = ~(info["qualified"] @ ~sets.T), sets @ [2, 4, 4]
            else:
                inside, most = info["group"][:, None] >= [1, 2], [5, 2]
            actions, restarting = rng.random(size) < eagerness, ended
            _, _, ended, _, info = envs.step(actions)
            used = (used + inside * info.get("executed_action", actions)[:, None]) * ~restarting[:, None]
            broken += (used > most).sum() + info["cost"].sum()
        return broken

    def envs():
        return gym.make_vec("PosetSecretary-v0", size, reveal=(), **settings)

    assert breaches(vector.EnforceConstraints(envs()), 1000) == 0
    assert breaches(envs(), 20) > 1000


QUALIFIED = Instance([1, 2], posets.total([1, 2]), qualified=[[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"roles": [(2, 0.8), (4, 0.1)]}, "seats in roles add up to 6, and must add up to k=10"),
        ({"roles": [(10, 1.5)]}, "chance must be a finite number from 0 to 1"),
        ({"roles": [(10, 0)]}, "nobody could be taken"),
        ({"roles": [(1, 0.5)] * 10}, "limit is 6"),
        ({"roles": [5, 5]}, r"list of \(seats, chance\)"),
        ({"roles": ROLES, "no_envy": True}, "roles cannot be combined with no_envy"),
        ({"scenario": "network", "roles": ROLES, "caps": CAPS}, "roles cannot be combined with caps"),
        ({"scenario": "network", "quotas": [3] * 4, "caps": CAPS}, "caps cannot be combined with quotas"),
        ({"scenario": "network", "caps": [CAPS[1], (["distance 2", "distance 3"], 4)]}, "nested or disjoint"),
        ({"scenario": "network", "caps": [(["far"], 1)]}, "Unknown group in caps: 'far'"),
        ({"scenario": "group", "caps": [(["majority", "minority"], 0)]}, "nobody could be taken"),
        ({"caps": CAPS}, "caps need groups"),
        ({"scenario": QUALIFIED, "k": 1}, "would be ignored without roles"),
        ({"scenario": QUALIFIED, "k": 1, "roles": [(1, 0.5)]}, "has columns for 2"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        make(**settings)
