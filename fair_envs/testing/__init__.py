"""The contract that every problem keeps, as checks for your own room."""

from collections.abc import Iterable, Mapping
from typing import Any

from fair_envs.testing import single, vector  # noqa: F401  (they fill CHECKS)
from fair_envs.testing.cases import CHECKS, DEFAULT, Case, Check, cases_of

__all__ = ["check_problem"]


def planned_checks(cases: Iterable[Case]) -> list[tuple[Check, Case]]:
    return [(check, case) for case in cases for check, varied in CHECKS.items() if varied or case.label == DEFAULT]


def check_problem(name: str, variants: Mapping[str, dict[str, Any]] | None = None) -> None:
    """Check every id of a registered problem, as a single and as a vector env, at its room's ``quick`` settings.

    ``variants`` maps labels to further env arguments to check. The first failure is raised, with a note that names
    the promise which was broken.
    """
    for check, case in planned_checks(cases_of(name, variants or {})):
        try:
            check(case)
        except Exception as error:
            error.add_note(f"{case.env_id} ({case.label}) breaks the contract: {check.__name__.replace('_', ' ')}.")
            raise
