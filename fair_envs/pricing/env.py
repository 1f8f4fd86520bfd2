"""``CFTDPricing-v0`` and ``CFTDPricingEpochs-v0``."""

from fair_envs.core.env import BatchEnv
from fair_envs.core.vector import BatchVectorEnv
from fair_envs.pricing.batch import PricingBatch
from fair_envs.pricing.epochs import EpochsBatch


class CFTDPricingEnv(BatchEnv):
    """Learn each segment's best price, never charging anyone much more than others were charged before.

    ## Spaces
    Action: a float64 discount per segment, so the price is ``list_price * (1 - discount)``; or a ``Hold``.
    Observation: t/T; then per segment the latest discounts, the least and the most that earlier periods
    allow next, and the latest demand, scaled.

    ## Reward
    The period's revenue over all segments.

    ## Ending
    Terminates after ``horizon`` periods.

    ## Info
    ``revenue`` and ``demand`` per segment. ``cost``: the largest amount by which a price breaks a rule.
    ``costs``: that amount per segment, negative where there is room.

    ## Arguments
    - ``scenario``: a name, an ``Instance``, or a function ``scenario(rng) -> Instance``.
    - ``segments`` (3), ``horizon`` (10,000). ``peaks`` and ``slopes`` fix u and b in ``linear``.
    - ``noise``: ``False`` for exact feedback, or the standard deviation of Gaussian noise in demand.
    - ``slacks``: how much more i may pay than j has paid, as one number, ``{i: {j: slack}}`` or a matrix.
      ``own_slack`` (0) is the diagonal. ``price_ratio`` and ``multiplicative_slacks`` are other forms.
    - ``memory``: ``"full"``, ``"none"``, ``"window"`` with ``window=``, or ``"decay"`` with ``decay=``.
    - ``two_sided``: also forbid later prices that are much lower. ``gouging_cap``, ``gouging_window``: a
      price is at most that multiple of its recent mean.
    - ``data``, ``columns``, ``where``: fit the market to a table. Fitted markets also take ``list_price``,
      ``min_price`` and ``unit_cost``.
    - ``training_reward``: pay minus the step's regret, scaled. That is hidden, so it is for training only.

    ## References
    Jad Salem, *Online Learning with a View Toward Fairness*, PhD thesis, Georgia Tech, 2023, chapter 4.
    """

    batch_class = PricingBatch


class CFTDPricingVectorEnv(BatchVectorEnv):
    """Many ``CFTDPricingEnv`` episodes in one kernel call."""

    batch_class = PricingBatch


class CFTDPricingEpochsEnv(BatchEnv):
    """``CFTDPricingEnv``'s market in ``epochs`` (32) steps, which suits reinforcement learning.

    ## Spaces
    Action: a in [-1, 1] per segment. Discounts grow by ``max(a, 0)**2`` times a twelfth of their range and are
    projected down, so no rule is ever broken; ``project=False`` leaves that to the agent, unless the constraints
    are enforced. Observation: the share of epochs played, then per segment the discount,
    its mean and spread so far, mean demand, the fitted slope, and marginal revenue with its error.

    Epochs lengthen by ``spacing``, ``"cubic"`` or ``"geometric"``. Reward and ``cost`` are sums over the epoch, and
    ``revenue`` and ``demand`` are means. All else is as in ``CFTDPricingEnv``,
    and one seed gives both the same market.
    """

    batch_class = EpochsBatch


class CFTDPricingEpochsVectorEnv(BatchVectorEnv):
    """Many ``CFTDPricingEpochsEnv`` episodes in one kernel call."""

    batch_class = EpochsBatch
