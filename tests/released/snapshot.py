"""What a release promises, as plain data. ``python tests/released/snapshot.py`` adds what is new to the stored copy."""

import dataclasses
import importlib
import inspect
import json
import pkgutil
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import typer

import fair_envs
from fair_envs import Hold, InputError, wrappers
from fair_envs.cli import build_app
from fair_envs.core.registry import ENV_IDS, find_room
from fair_envs.evaluation.agents import load_registered, registered_agents

HERE = Path(__file__).parent
#: named by the manual or a course template, and in no ``__all__``
ALSO_PUBLIC = {
    "fair_envs.course.check": ["main"],
    "fair_envs.evaluation.report": ["plot_reports"],
    "fair_envs.game.problem": ["GameProblem"],
    "fair_envs.knapsack.problem": ["KnapsackProblem"],
    "fair_envs.pricing.problem": ["PricingProblem"],
    "fair_envs.secretary.problem": ["ACCEPT", "REJECT", "Counts", "SecretaryProblem"],
    "baselines.knapsack.free_adagrad": ["minimise"],
}
#: settings that reach the kernels' other branches, beside each scenario's defaults
VARIANTS = {
    "secretary": [
        {"scenario": "admissions", "quotas": [1, 2], "no_envy": True},
        {"scenario": "network", "reveal": ["comparisons", "score", "group", "poset", "width"]},
        {"scenario": "group", "n": 700, "k": 30, "quotas": {"minority": 5}, "training_reward": True},
        {"scenario": "admissions", "split": "train", "reveal": []},
    ],
    "pricing": [
        {"scenario": "fish", "price_ratio": 1.25, "own_slack": 0.1, "window": 5, "gouging_cap": 1.05},
        {"scenario": "linear", "two_sided": True, "decay": 0.05, "training_reward": True},
        {"scenario": "linear", "segments": 1, "noise": False},
        {"scenario": "linear", "segments": 2, "noise": 0.1, "memory": "none"},
        {"scenario": "logit", "segments": 6, "horizon": 400},
    ],
    "knapsack": [
        {"scenario": "random", "centred": True, "training_reward": True},
        {"scenario": "mortgage", "criterion": "equal-opportunity", "tolerance": 0.2, "known_costs": True, "window": 30},
        {"scenario": "mortgage", "criterion": "equalized-odds", "tolerance": 0.1},
        {"scenario": "parity", "criterion": ["equal-risk", "group-calibration"]},
    ],
    "biased": [{"scenario": "random", "training_reward": True}],
    "game": [
        {"aware": True, "nature": "stochastic", "objectives": ["equal-payoffs", "no-regret"], "delta": 0.9},
        {"scenario": "matching", "nature": "stochastic"},
        {"scenario": "forecasting", "nature": "witness", "aware": True},
    ],
}


def parameters(function):
    """Each as [name, kind, default], where the default is plain data."""
    try:
        listed = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []

    def default(value):
        plain = value is None or isinstance(value, bool | int | float | str | tuple)
        return "required" if value is inspect.Parameter.empty else repr(value) if plain else "optional"

    return [[each.name, each.kind.name, default(each.default)] for each in listed if each.name != "self"]


def members(owner):
    """The attributes that our own code gives a class."""
    ours = [each for each in owner.__mro__ if each.__module__.startswith(("fair_envs", "baselines"))]
    fields = [each.name for each in dataclasses.fields(owner)] if dataclasses.is_dataclass(owner) else []
    return sorted({name for name in [*fields, *(name for each in ours for name in vars(each))] if name[0] != "_"})


def interface():
    """Name -> parameters, for names, agents, ids and commands alike."""
    modules = [each.name for each in pkgutil.walk_packages(fair_envs.__path__, "fair_envs.")]
    modules = [importlib.import_module(name) for name in ["fair_envs", *modules] if not name.endswith("__main__")]
    public = {module.__name__: getattr(module, "__all__", []) for module in modules} | ALSO_PUBLIC
    found = {}
    for module, names in public.items():
        for name in names:
            value = getattr(importlib.import_module(module), name)
            found[f"{module}:{name}"] = parameters(value)
            for member in members(value) if inspect.isclass(value) else ():
                found[f"{module}:{name}.{member}"] = parameters(getattr(value, member, None))
    for name, entry in registered_agents().items():
        found[f"agent {name}"] = found[entry.value] = parameters(load_registered(name))
    for env_id in (env_id for ids in ENV_IDS.values() for env_id in ids.values()):
        batch = gym.envs.registration.load_env_creator(gym.spec(env_id).entry_point).batch_class
        found[f"id {env_id}"] = [each for each in parameters(batch) if each[1] == "KEYWORD_ONLY"]
    for name, command in typer.main.get_command(build_app()).commands.items():
        flags = [(flag, each.required) for each in command.params for flag in each.opts if flag.startswith("-")]
        found[f"command {name}"] = [[flag, "KEYWORD_ONLY", "required" if must else "optional"] for flag, must in flags]
    return found


def checksums(steps):
    """Per key, a sum in which every place of every step has a weight of its own."""
    series = {}
    for step in steps:
        for key, value in step.items():
            series.setdefault(key, []).append(np.ravel(np.asarray(value, dtype=float)))
    flat = {key: np.nan_to_num(np.concatenate(values), nan=-7.0) for key, values in series.items()}
    return {key: float(f"{values @ (2 + np.sin(np.arange(len(values)))):.12g}") for key, values in flat.items()}


def env_trace(env_id, settings, enforce):
    env = gym.make(env_id, **settings)
    env = wrappers.RecordRegret(wrappers.EnforceConstraints(env) if enforce else env)
    space, rng, steps = env.action_space, np.random.default_rng(0), []
    for seed in (11, None, 12):
        observation, info = env.reset(seed=seed)
        steps.append({"observation": observation, **info})
        terminated = False
        while not terminated:
            if isinstance(space, gym.spaces.Discrete):
                action = int(rng.integers(space.n)) if seed == 11 or rng.random() < 0.2 else 0
            else:
                action = rng.uniform(space.low, space.high).astype(space.dtype)
                if seed == 12 and env_id == "CFTDPricing-v0":
                    action = Hold(action, int(rng.integers(1, 30)))
            observation, reward, terminated, _, info = env.step(action)
            steps.append({"observation": observation, "reward": reward, **info})
        steps.append({f"metric/{name}": value for name, value in env.metrics.items()})
    return checksums(steps)


def agent_trace(task, settings, agent):
    rows = fair_envs.evaluate(task, agent, 2, 5, **settings).rows
    return checksums({name: row[name] for name in ("reward", "regret", "violation")} for row in rows)


def trace(case):
    kind, *arguments = json.loads(case)
    with warnings.catch_warnings(action="ignore"):
        return {"env": env_trace, "agent": agent_trace}[kind](*arguments)


def cases():
    for problem, ids in ENV_IDS.items():
        room = find_room(problem)
        for extra in [*({"scenario": name} for name in room.scenarios), *VARIANTS.get(problem, [])]:
            for env_id in ids.values():
                yield from (["env", env_id, {**room.quick, **extra}, enforce] for enforce in (False, True))
        longer = {"horizon": 600} if "horizon" in room.quick else {}
        for name in registered_agents():
            for scenario in room.scenarios:
                yield ["agent", f"{problem}/{scenario}", longer, name]
            yield from (["agent", problem, {**longer, "segments": count}, name] for count in (1, 2))


def write(name, document):
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in document.items()]
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def stored(name):
    return json.loads((HERE / name).read_text(encoding="utf-8")) if (HERE / name).exists() else {}


if __name__ == "__main__":
    old = stored("interface.json")
    write("interface.json", old | {name: value for name, value in interface().items() if name not in old})
    traces = stored("traces.json")
    for case in map(json.dumps, cases()):
        try:
            traces[case] = traces.get(case) or trace(case)
        except InputError:
            continue  # no guard, or an agent that does not fit
    write("traces.json", traces)
