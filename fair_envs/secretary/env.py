"""``PosetSecretary-v0``."""

from fair_envs.core.env import BatchEnv
from fair_envs.core.vector import BatchVectorEnv
from fair_envs.secretary.batch import SecretaryBatch


class PosetSecretaryEnv(BatchEnv):
    """Take at most k of n candidates who arrive in random order, seeing only a partial order among them.

    ## Spaces
    Action: 0 rejects the current candidate and 1 accepts. Observation: the 11 numbers of ``Feature``; with
    ``roles`` or ``caps``, a 12th that is 0 if the candidate does not fit; then what ``observation`` adds.

    ## Reward
    0 until the last step, then the picks' total true score over the constrained optimum's.

    ## Ending
    Terminates when the places or the candidates run out.

    ## Info
    ``cost`` and ``costs`` (an entry per quota, or one for roles or caps; then no-envy), ``qualified`` with
    ``roles``, and what ``reveal`` names:

    - ``comparisons``: int8 of length n; +1 where the current candidate is above that earlier arrival, -1
      where below, else 0.
    - ``score``: the rank of the observed score among the arrivals so far; 1 is best.
    - ``group``: an index into ``problem.groups``.
    - ``poset``: the whole pool's matrix, with ``candidate``, the current one's number in it.
    - ``width``: the whole pool's width.

    ## Arguments
    - ``scenario``: a name, an ``Instance``, or a function ``scenario(rng) -> Instance``.
    - ``n``, ``k``: candidates (200, or the size of your own pool) and places (10).
    - ``n_range``: in place of ``n``, the fewest and the most candidates; the number is uniform, and hidden.
    - ``drift``: from -1, where the best come first, to 1, where they come last.
    - ``quotas``: the most picks per group, as a list or by name. Implies revealing ``group``.
    - ``no_envy``: forbid taking someone who is below a candidate already rejected.
    - ``roles``: ``[(seats, chance of qualifying), ...]``. The picks must be matchable to seats.
    - ``caps``: ``[(groups, cap), ...]``, nested or disjoint. Implies revealing ``group``.
    - ``observation``: ``"full"`` appends the group and what is left under each constraint, and ``"history"``
      every decision and comparison so far.
    - ``reveal``: see Info. It never changes the observation.
    - ``training_reward``: pay each pick's share at once. That shows true scores, so it is for training only.
    - ``width``: the number of chains in ``lower-bound``.
    - ``split``: ``"train"`` plays the rows of a real table that ``"test"`` never does.
    - ``data``, ``columns``, ``where``: your own table, in place of ``scenario``. Roles: ``truth``, ``score``, ``low``,
      ``high``, ``ratings``, ``features``, ``group``, ``split``, ``id`` and ``decision``, whose yes is ``positive``.
    - ``margin``: widen a table's scores into ranges; a number, or one for each group by name.

    ## References
    Jad Salem, *Online Learning with a View Toward Fairness*, PhD thesis, Georgia Tech, 2023, chapter 3.
    """

    batch_class = SecretaryBatch


class PosetSecretaryVectorEnv(BatchVectorEnv):
    """Many ``PosetSecretaryEnv`` episodes in one kernel call."""

    batch_class = SecretaryBatch
