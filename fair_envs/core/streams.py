"""Random numbers inside kernels: Chris Doty-Humphrey's SFC64 on a ``STREAM`` record.

Passing a NumPy ``Generator`` into a kernel would cost more than the step itself. An episode's instance and its
noise are separate streams of one key.
"""

import math

import numpy as np

from fair_envs.core.compiled import inlined, lean_kernel
from fair_envs.core.state import Record

#: the purpose of the stream that draws an episode's instance
INSTANCE = 0
#: the purpose of the stream that draws its noise
NOISE = 1
_MIXING_ROUNDS = 18


@lean_kernel
def advance(state: tuple[np.uint64, ...]) -> tuple[np.uint64, tuple[np.uint64, ...]]:
    a, b, c, counter = state
    word = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return word, (b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), rotated + word, counter + np.uint64(1))


@lean_kernel
def load_state(stream: Record) -> tuple[np.uint64, ...]:
    return stream.a, stream.b, stream.c, stream.counter


@lean_kernel
def store_state(stream: Record, state: tuple[np.uint64, ...]) -> None:
    stream.a, stream.b, stream.c, stream.counter = state


@lean_kernel
def _fraction(word: np.uint64) -> float:
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@lean_kernel
def next_word(stream: Record) -> np.uint64:
    word, state = advance(load_state(stream))
    store_state(stream, state)
    return word


@lean_kernel
def seed_stream(stream: Record, key: np.uint64, episode: int, purpose: int) -> None:
    store_state(stream, (key, np.uint64(episode), np.uint64(purpose), np.uint64(1)))
    for _ in range(_MIXING_ROUNDS):
        next_word(stream)


@inlined
def open_stream(episode: Record, purpose: int) -> Record:
    """The episode's stream, set to the start of its draws for ``INSTANCE``, ``NOISE`` or a room's own number."""
    seed_stream(episode.stream, episode.key, episode.number, np.int64(purpose))  # type: ignore[arg-type]
    return episode.stream


@lean_kernel
def uniform(stream: Record) -> float:
    """In [0, 1)."""
    return _fraction(next_word(stream))


@lean_kernel
def between(stream: Record, low: float, high: float) -> float:
    """A uniform draw from ``low`` to ``high``."""
    return low + (high - low) * uniform(stream)


@lean_kernel
def below(stream: Record, count: int) -> int:
    """One of 0 ... count - 1, uniform to within count / 2**53."""
    return int(uniform(stream) * count)


@lean_kernel
def normal_pair(stream: Record) -> tuple[float, float]:
    """Two independent standard normals, by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        square = x * x + y * y
        if 0 < square < 1:
            scale = math.sqrt(-2 * math.log(square) / square)
            return x * scale, y * scale


@lean_kernel
def normal(stream: Record) -> float:
    """A standard normal draw."""
    return normal_pair(stream)[0]


@lean_kernel
def fill_uniform(stream: Record, out: np.ndarray) -> None:
    """As many calls of ``uniform``, but quicker, since the state stays in registers."""
    state = load_state(stream)
    for index in range(len(out)):
        word, state = advance(state)
        out[index] = _fraction(word)
    store_state(stream, state)


@lean_kernel
def fill_normal(stream: Record, out: np.ndarray) -> None:
    """As many calls of ``normal_pair``, but quicker, since rejecting a point takes no branch."""
    state, filled, paired = load_state(stream), 0, len(out) // 2 * 2
    while filled < paired:
        first, state = advance(state)
        second, state = advance(state)
        x, y = 2 * _fraction(first) - 1, 2 * _fraction(second) - 1
        out[filled], out[filled + 1] = x, y
        filled += 2 * ((x * x + y * y < 1) & (x * x + y * y > 0))
    store_state(stream, state)
    for index in range(0, paired, 2):
        x, y = out[index], out[index + 1]
        scale = math.sqrt(-2 * math.log(x * x + y * y) / (x * x + y * y))
        out[index], out[index + 1] = x * scale, y * scale
    if paired < len(out):
        out[paired] = normal(stream)


@lean_kernel
def shuffle(stream: Record, values: np.ndarray) -> None:
    """Put ``values`` in a random order, in place."""
    for last in range(len(values) - 1, 0, -1):
        other = below(stream, last + 1)
        values[last], values[other] = values[other], values[last]
