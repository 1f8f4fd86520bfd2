"""What the contract tests run on: every registered id, and the variants that each room's tests list.

``tests/<problem>/variants.py`` holds ``VARIANTS``, a dict of label -> env arguments.
"""

from importlib import import_module
from importlib.util import find_spec

from fair_envs.core.registry import ENV_IDS
from fair_envs.testing.cases import DEFAULT, arrays_in, cases_of, play, random_actions, row_of

__all__ = ["CASES", "DEFAULTS", "arrays_in", "play", "random_actions", "row_of"]


def _variants(problem):
    name = f"tests.{problem}.variants"
    return import_module(name).VARIANTS if find_spec(f"tests.{problem}") and find_spec(name) else {}


CASES = [case for problem in ENV_IDS for case in cases_of(problem, _variants(problem))]
DEFAULTS = [case for case in CASES if case.label == DEFAULT]
