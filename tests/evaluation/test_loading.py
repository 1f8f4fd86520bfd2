import json
import random
import sys

import numpy as np
import pytest

import fair_envs
from baselines.secretary.first_k import FirstK

SMALL = {"n": 30, "k": 3}
USES_HELPER = """
import helper
class Agent:
    def reset(self, problem, rng): pass
    def act(self, observation, reward, info):
        import late
        return helper.ACTION * late.FACTOR
"""
PLAIN = """
class Agent:
    def reset(self, problem, rng): pass
    def act(self, observation, reward, info): return {}
"""


def filled(agent):
    return fair_envs.evaluate("secretary/total", agent, 2, **SMALL).summary()["filled"]["mean"]


def test_two_agents_each_get_their_own_helper(tmp_path, monkeypatch):
    for name, action in (("never", 0), ("always", 1), ("script", 7)):
        (tmp_path / name).mkdir()
        for file, text in (("agent", USES_HELPER), ("helper", f"ACTION = {action}"), ("late", f"FACTOR = {action}")):
            (tmp_path / name / f"{file}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "script")
    assert __import__("helper").ACTION == 7
    shares = [filled(f"{tmp_path / name / 'agent.py'}") for name in ("never", "always", "never", "always")]
    assert shares[0] == shares[2] == 0 < shares[1] == shares[3]
    sys.modules.pop("helper")


def test_a_plain_function_is_an_agent(tmp_path):
    (tmp_path / "mine.py").write_text("def policy(observation, action=1):\n    return action\n")
    assert filled(lambda observation: 1) == filled(str(tmp_path / "mine.py")) == filled("first-k") > 0
    assert filled(f"{tmp_path / 'mine.py'}:policy,action=0") == 0
    with pytest.raises(fair_envs.InputError, match="colour"):
        filled(f"{tmp_path / 'mine.py'}:policy,colour=0")


def test_a_decorator_that_hides_the_signature_hides_neither_a_policy_nor_a_maker():
    def hidden(function):
        return lambda *arguments, **options: function(*arguments, **options)

    assert filled(hidden(lambda observation: 1)) == filled(hidden(FirstK)) == filled("first-k")


@pytest.mark.parametrize("draw", ["np.random.random()", "random.random()", "torch.rand(1).item()"])
def test_an_agent_that_draws_from_a_global_generator_repeats(cli, tmp_path, draw):
    module = {"np": "numpy as np"}.get(draw.split(".")[0], draw.split(".")[0])
    (tmp_path / "mine.py").write_text(f"import {module}" + PLAIN.format(f"int({draw} < 0.1)"))
    command = ["run", "secretary/total", "--agent", tmp_path / "mine.py", "--episodes", 4, "--json", "--seed"]
    first, again, other = (json.loads(cli(*command, seed)[1])["agents"] for seed in (1, 1, 2))
    assert first == again != other


def test_scoring_leaves_the_global_generators_as_they_were():
    before = random.getstate(), np.random.get_state()
    filled(lambda observation: int(np.random.random() < random.random()))
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


def test_enforce_false_is_obeyed_on_a_task_that_enforces():
    enforced, bare = (
        fair_envs.evaluate("secretary/quotas", "first-k", 20, **given) for given in ({}, {"enforce": False})
    )
    assert enforced.violations == 0 < bare.violations


def test_control_characters_in_a_name_never_reach_the_terminal(cli, tmp_path):
    path = tmp_path / "\x1b[2Jmine.py"
    path.write_text(PLAIN.format(1))
    code, out, errors = cli("run", "secretary/quotas", "--set", "enforce=false", "--agent", path, "--episodes", 9)
    assert code == 0 and "\x1b" not in out + errors and out.count(r"\x1b[2Jmine.py") == 2


def test_a_name_that_starts_with_an_underscore_keeps_its_legend_entry():
    from fair_envs.evaluation.report import plot_reports

    figure = plot_reports({"_mine": fair_envs.evaluate("biased", "random", 2, horizon=20)})
    assert [text.get_text() for text in figure.axes[0].get_legend().get_texts()] == ["_mine"]


def test_too_many_episodes_or_envs_are_refused_at_once(cli):
    code, _, errors = cli("run", "biased", "--episodes", 10**12)
    assert code == 2 and "1,000,000" in errors
    with pytest.raises(fair_envs.InputError, match="65,536"):
        fair_envs.evaluation.Task.parse("biased").make_vec(10**9)
