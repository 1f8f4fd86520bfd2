"""``ApproachabilityGame-v0``"""

from fair_envs.core.env import BatchEnv
from fair_envs.core.vector import BatchVectorEnv
from fair_envs.game.batch import GameBatch


class ApproachabilityGameEnv(BatchEnv):
    """Bring the mean of a vector payoff into a target set, whatever outcomes Nature picks.

    ## Spaces
    Action: one of N, such as a forecast; a ``Mixed`` action also declares the lottery that it came from, and
    ``MixedRows`` does so for a vector env.
    Observation: the context, one-hot; t/T; the mean payoff; its excess over the target, times √t and clipped to
    ±10; and how often each (context, group) has come. Mean and excess are divided by the largest payoff's size.

    ## Reward
    The fall in t × distance, which adds up to -T × the final distance.

    ## Ending
    Terminates after ``horizon`` rounds.

    ## Info
    ``context`` is the current one. ``last_group`` (-1 or +1; 0 at first), ``last_outcome`` and ``payoff`` describe
    the round just played, and ``distance`` the mean so far. ``costs`` holds each objective's rise in t × its
    criterion. ``cost``, on the last step, is T × how far the criteria pass their limits.

    ## Arguments
    - ``scenario``: ``"forecasting"``, ``"matching"``, ``"drawn-forecasting"``, ``"drawn-matching"``, an
      ``Instance``, or a function ``scenario(rng) -> Instance``.
    - ``aware``: Nature sees the current group (false). The learner never does.
    - ``nature``: ``"reactive"``, ``"witness"``, ``"stochastic"``, or your own agent or model.
    - ``outcome_rates``: the stochastic Nature's chance of outcome 1: one number, by context, or by context and group.
    - ``horizon``: the number of rounds (10,000).
    - ``objectives``: names, or ``Objective`` values, in place of the scenario's own.
    - ``law``: the joint chance of each context (row) and group (column).
    - ``forecasts``: how many forecasts there are to choose from (10; drawn: 20).
    - ``delta``: the gap allowed between the groups; or ``tau`` (0.5; drawn: 0.9), for that share of their
      total variation.
    - ``epsilon``: the calibration error allowed. Default: the least that the paper guarantees.
    - ``known_target``: if false, the learner is told nothing that depends on the law: payoffs are unweighted, the
      observed excess is 0, and the reward, ``distance`` and ``costs`` are 0 until the last step.
    - ``training_reward``: restores the dense reward where the target is unknown. For training only.

    ## References
    Chzhen, Giraud and Stoltz, arXiv 2106.12242.
    """

    batch_class = GameBatch


class ApproachabilityGameVectorEnv(BatchVectorEnv):
    """Many ``ApproachabilityGameEnv`` episodes in one kernel call."""

    batch_class = GameBatch
