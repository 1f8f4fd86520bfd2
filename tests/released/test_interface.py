"""A failure here breaks a user's program, or changes a seeded result. Keep the old beside the new."""

import dataclasses
import json
from functools import cache
from pkgutil import resolve_name

import pytest

from fair_envs.core.registry import ENV_IDS
from tests.released import snapshot

INTERFACE, TRACES = snapshot.stored("interface.json"), snapshot.stored("traces.json")
PROBLEM_OF = {env_id: problem for problem, ids in ENV_IDS.items() for env_id in ids.values()}
#: ``enforce=False`` was ignored on a task that enforces, so leaving it out needed another value
CORRECTED = {"fair_envs.evaluation:Task.parse": ["the default of enforce has changed"]}
today = cache(snapshot.interface)


def breaks(old, new):
    """Why a call that fits the old parameters may not fit the new."""
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new)}
    faults = [f"{name} is newly required" for name, kind, default in new if default == "required" and "VAR" not in kind]
    faults = [fault for fault in faults if fault.split()[0] not in [each[0] for each in old if each[2] == "required"]]
    for place, (name, kind, default) in enumerate(old):
        if "VAR" in kind:
            faults += [f"{name} is gone"] * all(each[1] != kind for each in new)
        elif name not in now:
            faults.append(f"{name} is gone")
        elif kind != "KEYWORD_ONLY" and now[name][:2] != (place, kind):
            faults.append(f"{name} has moved")
        elif default not in ("required", "optional", now[name][2]):
            faults.append(f"the default of {name} has changed")
    return faults


def parameters_today(name):
    if ":" not in name:
        return today()[name]
    owner, _, member = name.rpartition(".")
    is_record = ":" in owner and dataclasses.is_dataclass(resolve_name(owner))
    if is_record and member in [each.name for each in dataclasses.fields(resolve_name(owner))]:
        return INTERFACE[name]
    return snapshot.parameters(resolve_name(name))


def test_every_released_name_argument_and_flag_still_works():
    faults = {}
    for name, old in INTERFACE.items():
        try:
            faults[name] = breaks(old, parameters_today(name))
        except (AttributeError, ImportError, KeyError):
            faults[name] = ["it is gone"]
    assert {name: found for name, found in faults.items() if found} == CORRECTED


def test_a_break_is_noticed():
    old = snapshot.parameters(lambda a, b=1, *, c=2: None)
    assert not breaks(old, snapshot.parameters(lambda a, b=1, d=0, *, c=2, e=3: None))
    for changed in (lambda a, *, c=2: 0, lambda b, a, *, c=2: 0, lambda a, b=1, *, c=3: 0, lambda a, b=1, *, c=2, e: 0):
        assert breaks(old, snapshot.parameters(changed))


def group_of(case):
    kind, name, *_ = json.loads(case)
    return f"{PROBLEM_OF.get(name, name.partition('/')[0])}-{kind}s"


@pytest.mark.parametrize("group", sorted(set(map(group_of, TRACES))))
def test_seeded_episodes_are_as_released(group):
    for case in (case for case in TRACES if group_of(case) == group):
        found = snapshot.trace(case)
        assert {key: found.get(key) for key in TRACES[case]} == pytest.approx(TRACES[case], rel=1e-9, abs=1e-9), case
