"""Wrappers that work on every problem. The vector forms, of the same names, are in ``vector``."""

from fair_envs.wrappers import vector
from fair_envs.wrappers.enforce import EnforceConstraints
from fair_envs.wrappers.record import RecordRegret
from fair_envs.wrappers.safety import SafetyGymnasium

__all__ = ["EnforceConstraints", "RecordRegret", "SafetyGymnasium", "vector"]
