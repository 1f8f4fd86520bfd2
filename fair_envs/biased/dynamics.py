"""The biased bandit's transition, over a batch of episodes."""

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.state import Records
from fair_envs.core.streams import NOISE, normal, open_stream

#: the observation's mean feedback is clipped to this size
FEEDBACK_BOUND = 10.0


@lean_kernel
def begin(rows: np.ndarray, episodes: Records, arms: Records, observations: np.ndarray) -> None:
    for row in rows:
        open_stream(episodes[row], NOISE)
        for arm in arms[row]:
            arm.pulls = arm.feedback = 0
        observations[row, : 1 + 2 * arms.shape[1]] = 0


@lean_kernel
def step(actions: np.ndarray, settings: Records, episodes: Records, arms: Records, observations: np.ndarray) -> None:
    count, horizon = arms.shape[1], settings[0].horizon
    per_round = 1 / horizon
    for row in range(len(actions)):
        episode, choice = episodes[row], actions[row]
        if episode.done:
            continue
        arm = arms[row, choice]
        feedback = arm.mean_feedback + episode.noise * normal(episode.stream)
        arm.pulls += 1
        arm.feedback += feedback
        episode.clock += 1
        episode.done = episode.clock == horizon
        episode.reward = arm.worth if settings[0].training_reward else feedback
        observations[row, 0] = episode.clock * per_round
        observations[row, 1 + choice] = arm.pulls * per_round
        observations[row, 1 + count + choice] = min(FEEDBACK_BOUND, max(-FEEDBACK_BOUND, arm.feedback / arm.pulls))
