"""Playing agents on tasks, and what is done with the results."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fair_envs.evaluation.report import Report
    from fair_envs.evaluation.runner import evaluate
    from fair_envs.evaluation.tasks import Task, make_task

__all__ = ["Report", "Task", "evaluate", "make_task"]
_MODULES = {"Report": "report", "Task": "tasks", "evaluate": "runner", "make_task": "tasks"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a process which only loads an agent costs no Numba import.
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
