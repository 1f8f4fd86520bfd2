"""Decisions about individuals, under comparative or meritocratic fairness (Salem's thesis, §4.1 and §3.1.1)."""

from fair_envs.individual.instance import Instance
from fair_envs.individual.oracle import best_fair_rule
from fair_envs.individual.problem import LendingProblem, MeritProblem

__all__ = ["Instance", "LendingProblem", "MeritProblem", "best_fair_rule"]
