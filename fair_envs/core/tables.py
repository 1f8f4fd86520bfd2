"""The released place of ``fair_envs.tables``."""

from fair_envs.tables import *  # noqa: F403
from fair_envs.tables import __all__ as __all__
