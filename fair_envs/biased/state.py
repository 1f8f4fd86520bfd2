"""What an episode of the biased bandit consists of."""

from fair_envs.core.state import EPISODE, record

#: the same in every episode
SETTINGS = record(horizon=int, training_reward=bool)
BANDIT_EPISODE = record(EPISODE, noise=float)
#: ``arms[row, arm]``
ARM = record(
    worth=float,
    mean_feedback=float,  # worth + group * bias
    pulls=float,
    feedback=float,  # summed over the pulls
)
