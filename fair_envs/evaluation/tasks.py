"""A task: a problem, a scenario and settings, from which any number of envs can be built."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import AutoresetMode, VectorEnv

from fair_envs import wrappers
from fair_envs.core.checks import flag, keyword_defaults, one_of
from fair_envs.core.errors import InputError
from fair_envs.core.registry import DEFAULT_INTERFACE, ENV_IDS, find_room
from fair_envs.core.room import Ceiling, Room
from fair_envs.evaluation.official import named_tasks

SPLITS = ("train", "test")


@dataclass(frozen=True, eq=False)
class Task:
    """A problem with its settings, from which any number of envs can be built."""

    problem: str
    #: the env's arguments, ``scenario`` among them
    settings: Mapping[str, Any] = field(default_factory=dict)
    enforce: bool = False
    projection: str = "down"
    #: ``enforce`` is false because it was asked to be, so training must not turn it on
    unenforced: bool = False

    @classmethod
    def parse(cls, name: str, /, *, enforce: bool | None = None, projection: str = "down", **settings: Any) -> "Task":
        """``name`` is ``problem/scenario``, or ``problem`` for its default scenario or the user's own."""
        if named := named_tasks().get(name):
            name, settings = named["task"], named.get("settings", {}) | settings
            enforce = named.get("enforce") if enforce is None else enforce
        problem, slash, scenario = name.partition("/")
        room = find_room(one_of("problem", problem, ENV_IDS))
        own = [key for key in ("scenario", "data") if settings.get(key) is not None]
        if slash and own:
            raise InputError(f"{name} names a scenario, and so does {own[0]}. Name the task {problem} alone.")
        if not own:
            chosen = scenario if slash else room.default_scenario
            settings["scenario"] = one_of(f"{problem} scenario", chosen, room.scenarios)
        return cls(problem, settings, enforce is not None and flag("enforce", enforce), projection, enforce is False)

    @property
    def name(self) -> str:
        scenario = self.settings.get("scenario")
        return f"{self.problem}/{scenario if isinstance(scenario, str) else 'custom'}"

    @property
    def room(self) -> Room:
        return find_room(self.problem)

    def env_id(self, interface: str | None = None) -> str:
        """A problem with one interface uses it whatever is asked, so one agent can serve several problems."""
        ids = ENV_IDS[self.problem]
        if interface is None or len(ids) == 1:
            return ids[DEFAULT_INTERFACE]
        return ids[one_of("interface", interface, ids)]

    def env_settings(
        self, *, interface: str | None = None, needs: Iterable[str] = (), split: str = "test"
    ) -> dict[str, Any]:
        """The arguments for ``env_id(interface)``. Those that only the other interface takes are left out."""
        training = self.room.training if one_of("split", split, SPLITS) == "train" else {}
        defaults = _arguments_of(self.env_id(interface))
        foreign = {name for env_id in ENV_IDS[self.problem].values() for name in _arguments_of(env_id)}
        foreign -= defaults.keys()
        settings = {name: value for name, value in {**training, **self.settings}.items() if name not in foreign}
        if "reveal" in defaults and needs:
            settings["reveal"] = tuple(dict.fromkeys([*_names(settings.get("reveal", defaults["reveal"])), *needs]))
        return settings

    def make(
        self, *, interface: str | None = None, needs: Iterable[str] = (), split: str = "test"
    ) -> gym.Env[Any, Any]:
        """A single env, which also reveals what is in ``needs``."""
        settings = self.env_settings(interface=interface, needs=needs, split=split)
        env = gym.make(self.env_id(interface), disable_env_checker=True, **settings)
        return wrappers.EnforceConstraints(env, self.projection) if self.enforce else env

    def make_vec(
        self,
        size: int,
        *,
        interface: str | None = None,
        needs: Iterable[str] = (),
        split: str = "test",
        autoreset_mode: AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> VectorEnv:
        """A vector env of ``size`` episodes."""
        settings = self.env_settings(interface=interface, needs=needs, split=split)
        env = gym.make_vec(
            self.env_id(interface), size, "vector_entry_point", autoreset_mode=autoreset_mode, **settings
        )
        return wrappers.vector.EnforceConstraints(env, self.projection) if self.enforce else env


def _names(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _arguments_of(env_id: str) -> dict[str, Any]:
    env_class: Any = load_env_creator(str(gym.spec(env_id).entry_point))
    return keyword_defaults(env_class.batch_class)


def as_task(task: "str | Task", **settings: Any) -> Task:
    if isinstance(task, str):
        return Task.parse(task, **settings)
    own = {name: settings.pop(name) for name in ("enforce", "projection") if name in settings}
    return replace(task, settings={**task.settings, **settings}, **own)


def make_task(
    task: str | Task, split: str = "train", *, interface: str | None = None, **settings: Any
) -> gym.Env[Any, Any]:
    """A task's Gymnasium env, for your own training loop. Scoring never uses a seed below 2**48.

    Args:
        task: Its name, such as ``"secretary/interval"``.
        split: ``"train"`` keeps away from the rows of a real table that scoring uses, and ``"test"`` plays them.
        interface: ``"epochs"`` picks pricing's id for RL.
        **settings: The env's arguments, and ``enforce=True`` to enforce its constraints.
    """
    return as_task(task, **settings).make(interface=interface, split=split)


def ceiling(task: str | Task, **settings: Any) -> Ceiling | None:
    """The least mean regret that any online agent can expect, or ``None`` where we know of none.

    ``.regret`` is the figure, and ``.exact`` is false if it is only a bound. ``settings`` are the env's arguments.
    """
    task = as_task(task, **settings)
    task.make()  # refuses senseless settings
    return task.room.ceiling(task.env_settings())
