"""Reading the tuned settings in ``recipes.toml``."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib.resources import files
from typing import Any

from fair_envs.core.checks import flag, positive, whole_number
from fair_envs.core.registry import package_of
from fair_envs.evaluation.tasks import Task


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The fields are explained in ``recipes.toml``."""

    steps: int
    envs: int
    training_reward: bool
    enforce: bool
    masked: bool
    can_sample: bool
    settings: dict[str, Any]
    arguments: dict[str, Any]
    interface: str | None = None
    controller: dict[str, Any] | None = None
    multiplier_rate: float | None = None
    first_outputs: list[float] | None = None

    def __post_init__(self) -> None:
        whole_number("envs", self.envs)
        flag("training_reward", self.training_reward)
        if self.multiplier_rate is not None:
            positive("multiplier_rate", self.multiplier_rate)


def recipe_for(task: Task, algorithm: str, changes: Mapping[str, Any]) -> Recipe:
    tables: dict[str, Any] = {}
    for package in ("fair_envs.training", package_of(task.problem)):
        if (file := files(package) / "recipes.toml").is_file():
            tables |= tomllib.loads(file.read_text(encoding="utf-8"))
    family = tables["families"].get(algorithm)
    chosen: dict[str, Any] = {}
    for scope in ("all", task.problem, task.name):
        for name in ("any", family, algorithm):
            chosen |= tables.get(scope, {}).get(name, {})
    chosen |= changes
    own = {each.name: chosen.pop(each.name) for each in fields(Recipe) if each.name in chosen}
    return Recipe(**{**own, "arguments": chosen})
