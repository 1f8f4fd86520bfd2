"""The observation statistics of stable-baselines3's ``VecNormalize``, frozen."""

import pickle
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.core.errors import InputError

MISSING = (
    "Its score would be wrong without the statistics. Name the file that VecNormalize.save wrote, as "
    "`--agent MODEL.zip,normalize=FILE.pkl` or `evaluate(..., normalize=FILE)`. If only rewards were normalised, "
    "say normalize=none."
)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Without a ``mean``, observations were not normalised."""

    mean: np.ndarray | None = None
    spread: np.ndarray | float = 1.0
    clip: float = np.inf

    def apply(self, observations: np.ndarray) -> np.ndarray:
        if self.mean is None:
            return observations
        return np.clip((observations - self.mean) / self.spread, -self.clip, self.clip).astype(np.float32)


def read_statistics(source: Any, model: Any) -> Statistics:
    """``source`` is a ``VecNormalize``, its file (which is unpickled), or ``"none"``."""
    if isinstance(source, Statistics):
        return source
    if source is False or (isinstance(source, str) and source.lower() == "none"):
        return Statistics()
    normaliser = _unpickle(Path(source)) if isinstance(source, str | PathLike) else source
    # Not hasattr: a VecNormalize read from a file has no env to pass the question on to.
    if not hasattr(type(normaliser), "normalize_obs"):
        raise InputError(f"normalize must be a VecNormalize, the file that it saved, or none, and {source} is not.")
    if not normaliser.norm_obs:
        return Statistics()
    moments, space = normaliser.obs_rms, getattr(model, "observation_space", None)
    if space is not None and moments.mean.shape != space.shape:
        raise InputError(
            f"The VecNormalize statistics have shape {moments.mean.shape}, and the model takes {space.shape}. "
            "They are from another run, or the observations were stacked after they were normalised."
        )
    return Statistics(moments.mean.copy(), np.sqrt(moments.var + normaliser.epsilon), normaliser.clip_obs)


def _unpickle(path: Path) -> Any:
    try:
        return pickle.loads(path.read_bytes())
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"The statistics in {path} could not be read ({type(error).__name__}: {error}).") from None


def is_marked_normalised(model: Any) -> bool:
    """An on-policy model keeps a raw observation only under ``VecNormalize``. An off-policy one always does."""
    return getattr(model, "_last_original_obs", None) is not None and not hasattr(model, "replay_buffer")
