"""From one user's seed to env seeds and agent seeds.

Gymnasium gives sub-env i the seed s + i, so seeds 0 and 1 would share nearly all their episodes. Hashing
avoids that. The two ranges are disjoint, lie above any 32-bit seed, and fit a spreadsheet's 15 digits.
"""

import hashlib
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

TRAINING_SEEDS = range(2**47, 2**47 + 2**46)
SCORING_SEEDS = range(2**48, 2**49)
#: For child processes. A sum's last bit can depend on the thread count, and a set's order on the hash seed.
REPEATABLE_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",
}


def digest(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256("/".join(map(str, parts)).encode("utf-8")).digest(), "big")


def scoring_seed(seed: int, episode: int) -> int:
    return SCORING_SEEDS[digest("score", seed, episode) % len(SCORING_SEEDS)]


def training_seed(seed: int) -> int:
    """The first sub-env's seed. Adding any sub-env's index stays below the scoring range."""
    return TRAINING_SEEDS[digest("train", seed) % len(TRAINING_SEEDS)]


def agent_rng(env_seed: int) -> np.random.Generator:
    """``spawn`` and ``default_rng([env_seed, 0])`` would both hand the agent the env's seed."""
    return np.random.default_rng(digest("agent", env_seed))


def seed_global_generators(seed: int) -> None:
    """An agent that draws from ``random``, ``np.random`` or torch still gets the same scores in any process."""
    value = digest("globals", seed) % 2**32
    random.seed(value)
    np.random.seed(value)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(value)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Scoring seeds them, which must not disturb a training run around it."""
    torch, pythons, numpys = sys.modules.get("torch"), random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]) if torch else nullcontext():
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)
