"""One period's binomial sales in many episodes at once, with the very draws that ``binomial`` would make.

Sampling is most of a step's cost. Here a block of episodes' generators lie side by side in plain arrays, so that
the compiler can advance several with each instruction.
"""

import numpy as np

from fair_envs.core.compiled import lean_kernel
from fair_envs.core.state import Record, Records, record
from fair_envs.core.streams import advance, load_state, store_state
from fair_envs.pricing.binomial import by_bits, set_bits
from fair_envs.pricing.curves import mean_demand
from fair_envs.pricing.instance import CUSTOMERS

WIDTH = 64
#: After this many binary digits, few lanes have a customer left undecided, and those go on alone.
DIGITS = 11
LANES = record(
    **dict.fromkeys(("a", "b", "c", "counter"), (np.uint64, WIDTH)),
    **dict.fromkeys(("undecided", "digits", "hits"), (np.int64, WIDTH)),
    chance=(float, WIDTH),
)


@lean_kernel
def _compare_digit(lanes: Record, first: bool) -> None:
    """A round of ``by_bits``. The first takes two words; later, a lane that needs two, or none, is left alone."""
    for lane in range(WIDTH):
        before = lanes.a[lane], lanes.b[lane], lanes.c[lane], lanes.counter[lane]
        undecided, digits = lanes.undecided[lane], lanes.digits[lane]
        word, state = advance(before)
        differing, left = 0, undecided
        if first:
            differing, left = set_bits(word), undecided - 64
            word, state = advance(state)
        differing += set_bits(word >> np.uint64((64 - left) & 63))
        moves = (left > 0) & (left <= 64)
        lanes.a[lane], lanes.b[lane], lanes.c[lane], lanes.counter[lane] = state if moves else before
        lanes.hits[lane] += differing * moves & -(digits >> 62 & 1)
        lanes.undecided[lane], lanes.digits[lane] = undecided - differing * moves, digits << moves


@lean_kernel
def sell(discounts: np.ndarray, episodes: Records, segments: Records, scratch: Records) -> None:
    """Write each running row's ``demand``."""
    lanes = scratch[0]
    for start in range(0, len(episodes), WIDTH):
        block, markets, offers = episodes[start : start + WIDTH], segments[start:], discounts[start:]
        for lane, episode in enumerate(block):
            lanes.a[lane], lanes.b[lane], lanes.c[lane], lanes.counter[lane] = load_state(episode.stream)
        for i in range(segments.shape[1]):
            for lane, episode in enumerate(block):
                chance = lanes.chance[lane] = mean_demand(markets[lane, i].curve, offers[lane, i])
                rarer = max(0.0, min(chance, 1 - chance))
                lanes.undecided[lane] = CUSTOMERS * (rarer > 0 and not episode.done)
                lanes.digits[lane], lanes.hits[lane] = np.int64(rarer * 2.0**63), 0
            for digit in range(DIGITS):
                _compare_digit(lanes, digit == 0)
            for lane, episode in enumerate(block):
                hits = lanes.hits[lane]
                if lanes.undecided[lane]:
                    store_state(episode.stream, (lanes.a[lane], lanes.b[lane], lanes.c[lane], lanes.counter[lane]))
                    hits += by_bits(episode.stream, lanes.undecided[lane], lanes.digits[lane])
                    lanes.a[lane], lanes.b[lane], lanes.c[lane], lanes.counter[lane] = load_state(episode.stream)
                if not episode.done:
                    markets[lane, i].demand = (hits if lanes.chance[lane] <= 0.5 else CUSTOMERS - hits) / CUSTOMERS
        for lane, episode in enumerate(block):
            store_state(episode.stream, (lanes.a[lane], lanes.b[lane], lanes.c[lane], lanes.counter[lane]))
