"""From whatever a user calls an agent to a function that makes a fresh one for each episode."""

import copy
import inspect
import json
import re
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from fair_envs.core.agent import Agent
from fair_envs.core.checks import one_of
from fair_envs.core.errors import InputError
from fair_envs.core.policies import FunctionAgent, PolicyAgent, played_as
from fair_envs.core.registry import POLICY_FILES
from fair_envs.evaluation.agent_files import Neighbours, load_file, neighbours_in

if TYPE_CHECKING:  # it would bring Numba into every student's process
    from fair_envs.evaluation.tasks import Task

AgentFactory = Callable[[], Agent]


@cache
def registered_agents() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="fair_envs.agents")}


def load_registered(name: str) -> Any:
    entry = registered_agents()[one_of("agent", name, registered_agents())]
    try:
        return entry.load()
    except (ImportError, AttributeError) as error:
        cause = ""
        if entry.module.partition(".")[0] == "baselines":
            found = getattr(sys.modules.get("baselines"), "__file__", None)
            cause = (
                f" `import baselines` finds {found}. A baselines.py or baselines folder of your own, or OpenAI's "
                "retired package of that name, can hide ours: rename or uninstall it."
            )
        raise InputError(f"The agent {name!r} failed to load: {error}.{cause}") from None


def is_for(agent: Any, problem: str) -> bool:
    return problem in getattr(agent, "problems", (problem,))


def agents_for(problem: str) -> list[str]:
    """The registered agents made for this problem. Some may still not fit a given task."""
    loaded, failures = {}, []
    for name in registered_agents():
        try:
            loaded[name] = load_registered(name)
        except InputError as failure:
            failures.append(failure)
    if not loaded:
        raise failures[0] if failures else InputError("No agents are registered. Install fair-envs with pip.")
    for each in failures:
        warnings.warn(str(each), stacklevel=2)
    return [name for name, maker in loaded.items() if is_for(maker, problem)]


def parse_assignment(text: str) -> tuple[str, Any]:
    """``KEY=VALUE``, where the value is JSON, or else text."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"Expected KEY=VALUE, not {text!r}.")
    try:
        return key.strip(), json.loads(value)
    except json.JSONDecodeError:
        return key.strip(), value


def split_options(spec: str) -> tuple[str, dict[str, Any]]:
    """``name,key=value,...``. A comma inside a value, as in ``quotas=[7,3]``, starts no new option."""
    name, *options = re.split(r",(?=\s*\w+=)", spec)
    return name, dict(map(parse_assignment, options))


def split_file(name: str) -> tuple[Path, str] | None:
    """The path and class of ``file.py:Class``, or of ``file.py`` with a class ``Agent``; else ``None``."""
    found = re.fullmatch(r"(.+\.py)(?::(\w+))?", name)
    return (Path(found[1]), found[2] or "Agent") if found else None


def is_policy_file(name: str) -> bool:
    return name.endswith(tuple(POLICY_FILES))


def _fault_in_call(function: Any, /, *arguments: Any, **options: Any) -> TypeError | None:
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError as error:
        return error
    except ValueError:  # a compiled function may have no signature
        pass
    return None


def _from_callable(maker: Any, name: str, options: dict[str, Any], *arguments: Any) -> AgentFactory:
    """A function that wants one more argument is a ``policy(observation)``. Anything else makes an agent."""
    fault = _fault_in_call(maker, *arguments, **options)
    if fault is None and not (arguments or inspect.isclass(maker)) and _fault_in_call(maker, *range(99)) is None:
        try:  # behind a decorator's *args, only a call tells
            maker(**options)
        except TypeError as error:
            fault = error
    if fault is None:
        return partial(maker, *arguments, **options)
    if not (arguments or inspect.isclass(maker)) and "missing" in str(fault):
        arguments = ("observation",)
        if (fault := _fault_in_call(maker, *arguments, **options)) is None:
            return partial(FunctionAgent, maker, options)
    known = ", ".join([*inspect.signature(maker).parameters][len(arguments) :]) or "none"
    raise InputError(f"The agent {name} cannot be built: {fault}. Its options: {known}.")


def _among(neighbours: Neighbours, factory: AgentFactory) -> Agent:
    neighbours.enter()
    return factory()


def _from_text(spec: str, task: "Task | None", **model_options: Any) -> AgentFactory:
    name, options = split_options(spec)
    if is_policy_file(name):
        opener = resolve_name(POLICY_FILES[Path(name).suffix])
        return agent_factory(_from_callable(opener, name, options | model_options, name, task)())
    if file := split_file(name):
        names = {key: value for key, value in vars(load_file(file[0])).items() if callable(value) and key[0] != "_"}
        wanted = "policy" if name.endswith(".py") and "Agent" not in names and "policy" in names else file[1]
        factory = _from_callable(names[one_of(f"class in {file[0]}:", wanted, names)], name, options)
        return partial(_among, neighbours_in(file[0].resolve().parent), factory)
    maker = load_registered(name)
    if task is not None and hasattr(maker, "maker_for"):
        maker = maker().maker_for(task.problem)
    return _from_callable(maker, name, options)


def _copy_of(agent: Agent) -> Agent:
    try:
        return copy.deepcopy(agent)
    except TypeError as error:
        raise InputError(
            f"Each episode gets a copy of the agent, and this one cannot be copied ({error}). "
            "Pass its class, or a function that makes one."
        ) from None


def agent_factory(agent: Any, task: "Task | None" = None, **model_options: Any) -> AgentFactory:
    """Every episode gets a new agent, so that nothing learned in one carries into the next.

    ``agent`` is a registered name, ``file.py:Class`` or a model's file, with any options; an agent, or a class or
    function that makes one; a ``policy(observation)``; or an object with stable-baselines3's ``predict``.
    A model's file is checked against ``task``. ``model_options`` are those of ``played_as``.
    """
    if given := {name: value for name, value in model_options.items() if value is not None}:
        if isinstance(agent, str | Path) and is_policy_file(split_options(str(agent))[0]):
            return _from_text(str(agent), task, **given)
        return agent_factory(played_as(agent_factory(agent, task)(), **given))
    if isinstance(agent, str | Path):
        factory = _from_text(str(agent), task)
    elif not inspect.isclass(agent) and hasattr(agent, "act"):
        factory = partial(_copy_of, agent)
    elif not inspect.isclass(agent) and hasattr(agent, "predict"):
        factory = partial(PolicyAgent, agent)
    elif callable(agent):
        factory = _from_callable(agent, name_of(agent), {})
    else:
        factory = partial(_copy_of, agent)
    made = factory()
    if hasattr(made, "predict") and not hasattr(made, "act"):
        return partial(PolicyAgent, made)
    if not (hasattr(made, "reset") and hasattr(made, "act")):
        raise InputError(
            f"{agent!r} is not an agent: it needs reset(problem, rng) and act(observation, reward, info). "
            "Or give a function policy(observation) that returns the action."
        )
    return factory


def name_of(agent: Any) -> str:
    return str(agent) if isinstance(agent, str | Path) else getattr(agent, "__name__", type(agent).__name__)


def training_steps_of(agent: Agent) -> int | None:
    """``None`` for an agent that was not trained."""
    steps = getattr(agent, "training_steps", getattr(getattr(agent, "model", None), "training_steps", None))
    return None if steps is None else int(steps)
