"""``KnapsackBandit-v0``"""

from fair_envs.core.env import BatchEnv
from fair_envs.core.vector import BatchVectorEnv
from fair_envs.knapsack.batch import KnapsackBatch


class KnapsackBanditEnv(BatchEnv):
    """Choose an action for each arriving context, and end with every cost's total within its budget.

    ## Spaces
    Action: one of the scenario's; 0 does nothing. Observation: the context; the group, one-hot; the stratum,
    one-hot, if there are several; each group's share; t/T; each cost's pacing error (S - tB)/(c√T), where c is
    the largest cost; each cost's remaining budget (TB - S)/(cT). The last two are clipped to ±10.

    ## Reward
    0 or 1. Regret counts the mean reward of the actions taken, against T times OPT.

    ## Ending
    Terminates after ``horizon`` rounds.

    ## Info
    ``kind`` is the new context's group (plus the number of groups times its stratum). ``costs`` is the last
    action's signed cost vector. ``cost`` is 0 until the last step, which charges the largest overspend.

    ## Arguments
    - ``scenario``: a name, an ``Instance``, or a function ``scenario(rng) -> Instance``.
    - ``criterion``: one of ``CRITERIA``, a list of them, or ``None``.
    - ``tolerance``: the fairness budget per round; one number, or a dict by criterion.
    - ``budgets``: limits per round, by the name of an action or of the instance's ``spending``.
    - ``horizon``: the number of rounds (10,000).
    - ``counted``: the tolerance limits the gap between the groups' counted rates, rather than the ledger.
    - ``known_costs``: by default, costs are known unless they depend on the label. ``True`` then adds
      ``info["label_chance"]``; ``False`` hides ``problem.cost_table`` where that alone would give them away.
    - ``window``: also report the widest counted gap over any so many rounds in a row.
    - ``centred``: measure demographic parity from the middle action size, which leaves OPT as it is.
    - ``forecasts``, ``precision``: what each action forecasts, for group calibration, and the common precision,
      for predictive parity. By default, those of the unconstrained optimum.
    - ``data``, ``columns``, ``where``, ``positive``: a table, with the roles ``label``, ``group``, ``features``,
      ``stratum``, ``id`` and ``decision``; and the good label, or the decision's yes.
    - ``reject_reward``: accepting pays the label, and rejecting pays this on average (``mortgage``: 0.8).
      Without it, a table pays 1 for a decision that matches the label.
    - ``training_reward``: pay the shortfall at the optimum's prices, which adds up to about minus the regret.
      It uses hidden values, so it is for training only. ``info["raw_reward"]`` then has the usual reward.

    ## References
    Chzhen, Giraud, Li and Stoltz, arXiv 2305.15807.
    """

    batch_class = KnapsackBatch


class KnapsackBanditVectorEnv(BatchVectorEnv):
    """Many ``KnapsackBanditEnv`` episodes in one kernel call."""

    batch_class = KnapsackBatch
