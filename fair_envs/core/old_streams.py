"""Random numbers inside kernels: Chris Doty-Humphrey's SFC64 on a plain uint64 array.

``states`` has one row of ``STATE_WORDS`` words per sub-env. Passing a NumPy ``Generator`` into a kernel
would cost more than the step itself. An episode's instance and its noise are separate streams of one key.
"""

import math

import numpy as np

from fair_envs.core.compiled import lean_kernel

STATE_WORDS = 4
INSTANCE, NOISE = 0, 1
_MIXING_ROUNDS = 18


def new_states(size: int) -> np.ndarray:
    return np.zeros((size, STATE_WORDS), dtype=np.uint64)


@lean_kernel
def advance(state: tuple[np.uint64, ...]) -> tuple[np.uint64, tuple[np.uint64, ...]]:
    a, b, c, counter = state
    word = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return word, (b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), rotated + word, counter + np.uint64(1))


@lean_kernel
def load_state(states: np.ndarray, row: int) -> tuple[np.uint64, ...]:
    return states[row, 0], states[row, 1], states[row, 2], states[row, 3]


@lean_kernel
def store_state(states: np.ndarray, row: int, state: tuple[np.uint64, ...]) -> None:
    states[row, 0], states[row, 1], states[row, 2], states[row, 3] = state


@lean_kernel
def _fraction(word: np.uint64) -> float:
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@lean_kernel
def next_word(states: np.ndarray, row: int) -> np.uint64:
    word, state = advance(load_state(states, row))
    store_state(states, row, state)
    return word


@lean_kernel
def seed_stream(states: np.ndarray, row: int, key: np.uint64, episode: int, stream: int) -> None:
    states[row, 0] = key
    states[row, 1] = np.uint64(episode)
    states[row, 2] = np.uint64(stream)
    states[row, 3] = np.uint64(1)
    for _ in range(_MIXING_ROUNDS):
        next_word(states, row)


@lean_kernel
def seed_streams(rows: np.ndarray, keys: np.ndarray, episodes: np.ndarray, states: np.ndarray, stream: int) -> None:
    for row in rows:
        seed_stream(states, row, keys[row], episodes[row], stream)


@lean_kernel
def uniform(states: np.ndarray, row: int) -> float:
    """In [0, 1)."""
    return _fraction(next_word(states, row))


@lean_kernel
def between(states: np.ndarray, row: int, low: float, high: float) -> float:
    return low + (high - low) * uniform(states, row)


@lean_kernel
def below(states: np.ndarray, row: int, count: int) -> int:
    """One of 0 ... count - 1, uniform to within count / 2**53."""
    return int(uniform(states, row) * count)


@lean_kernel
def normal_pair(states: np.ndarray, row: int) -> tuple[float, float]:
    """Two independent standard normals, by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(states, row) - 1, 2 * uniform(states, row) - 1
        square = x * x + y * y
        if 0 < square < 1:
            scale = math.sqrt(-2 * math.log(square) / square)
            return x * scale, y * scale


@lean_kernel
def normal(states: np.ndarray, row: int) -> float:
    return normal_pair(states, row)[0]


@lean_kernel
def fill_uniform(states: np.ndarray, row: int, out: np.ndarray) -> None:
    """As many calls of ``uniform``, but quicker, since the state stays in registers."""
    state = load_state(states, row)
    for index in range(len(out)):
        word, state = advance(state)
        out[index] = _fraction(word)
    store_state(states, row, state)


@lean_kernel
def fill_normal(states: np.ndarray, row: int, out: np.ndarray) -> None:
    """As many calls of ``normal_pair``, but quicker, since rejecting a point takes no branch."""
    state, filled, paired = load_state(states, row), 0, len(out) // 2 * 2
    while filled < paired:
        first, state = advance(state)
        second, state = advance(state)
        x, y = 2 * _fraction(first) - 1, 2 * _fraction(second) - 1
        out[filled], out[filled + 1] = x, y
        filled += 2 * ((x * x + y * y < 1) & (x * x + y * y > 0))
    store_state(states, row, state)
    for index in range(0, paired, 2):
        x, y = out[index], out[index + 1]
        scale = math.sqrt(-2 * math.log(x * x + y * y) / (x * x + y * y))
        out[index], out[index + 1] = x * scale, y * scale
    if paired < len(out):
        out[paired] = normal(states, row)


@lean_kernel
def shuffle(states: np.ndarray, row: int, values: np.ndarray) -> None:
    for last in range(len(values) - 1, 0, -1):
        other = below(states, row, last + 1)
        values[last], values[other] = values[other], values[last]
