"""What an episode of the knapsack bandit consists of.

Two plain arrays go with these records: ``tables[law, kind, action, label, cost]``, and ``counts[row, kind, action,
label]``. A kind is a group within a stratum. Episodes whose law is fixed share one, and the others have one each.
"""

from fair_envs.core.state import EPISODE, record

#: the same in every episode
SETTINGS = record(horizon=int, groups=int, strata=int, equal_weights=bool, training_reward=bool)
#: Accepting pays ``middle + slope * (x - 1/2) + tilt * s``, and ``share`` is the chance of s = +1.
LINE = record(reject=float, middle=float, slope=float, tilt=float, share=float)
KNAPSACK_EPISODE = record(
    EPISODE,
    served=bool,  # the next person has yet to arrive
    kind=int,
    label_chance=float,
    outcome=int,  # the latest round's place in the row's counts
    raw_reward=float,  # of the latest round, even under a training reward
    earned=float,
    expected=float,  # the sum of the mean rewards of the actions taken
    cost_scale=float,  # the largest cost in size
    line=LINE,
)
#: ``options[row, action]``, for the person who is waiting
OPTION = record(
    mean_reward=float,
    coupling=float,  # +1 if the action pays the label, -1 if its opposite, and 0 if its reward is drawn apart
)
#: ``accounts[row, cost]``
ACCOUNT = record(
    limit=float,  # per round
    ledger=float,
    latest=float,  # the cost of the latest round
    lost=float,  # what rounding has dropped from the ledger
    rounding=float,  # an overspend up to this is no violation
    reserve=float,  # what the guard sets aside for each round to come
    price=float,  # the optimum's, for the training reward
)
#: ``cells[law, cell]``; their contexts and mean rewards are plain arrays beside them
CELL = record(cumulative_weight=float, kind=int, label_chance=float)
