import csv
import inspect
import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from fair_envs import evaluate, make_task
from fair_envs.core.seeds import scoring_seed
from fair_envs.course.copies import flag_copies
from fair_envs.course.limits import Limits
from fair_envs.course.marks import Grade
from fair_envs.course.notebooks import notebook_of
from fair_envs.course.phrases import phrases_of
from fair_envs.course.remote import RemoteAgent
from fair_envs.course.rubric import read_rubric, template_folder
from fair_envs.course.submissions import Submission
from fair_envs.evaluation.agents import load_registered
from fair_envs.evaluation.episodes import play_episode
from fair_envs.wrappers import RecordRegret

GOOD = (Path(__file__).with_name("solutions") / "secretary" / "agent.py").read_text()
RUBRIC = """
format = 1
assignment = "secretary"
[limits]
seconds = 60
startup_seconds = 120
memory_mb = 600
[penalties]
broken_constraint = 30
imported_baseline = 50
[[part]]
name = "Intervals"
task = "secretary/interval"
episodes = 20
ladder = [{ baseline = "first-k", marks = 10 }, { baseline = "pace", times = 0.5, marks = 100 }]
"""
ACTING = (
    "class Agent:\n    def reset(self, problem, rng): pass\n    def act(self, observation, reward, info):\n        {}\n"
)
SPY = """
import gc
import numpy as np

def secrets(info):
    from fair_envs.core.batch import Batch
    import gymnasium
    found = [each for each in gc.get_objects() if issubclass(type(each), (Batch, gymnasium.Env))]
    return found + [key for key in info if key in ("score", "truth", "seed")]

class Agent:
    def reset(self, problem, rng):
        self.looked = False
    def act(self, observation, reward, info):
        if not self.looked and secrets(info):
            raise RuntimeError("found the env")
        self.looked = True
        return 0
"""


@pytest.fixture
def grade(cli, tmp_path):
    (tmp_path / "rubric.toml").write_text(RUBRIC)

    def run(submissions, *flags, name="class", zipped=False):
        folder = tmp_path / name
        for path, text in submissions.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        source = shutil.make_archive(str(folder), "zip", folder) if zipped else folder
        out = tmp_path / f"{name}.csv"
        code, _, errors = cli(
            "grade", "secretary", source, "--out", out, "--rubric", tmp_path / "rubric.toml", "--seed", 5, *flags
        )
        assert code == 0, errors
        with out.open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    return run


def test_a_troubled_class_is_marked_to_the_end(grade, tmp_path):
    alone = grade({"good/agent.py": GOOD}, name="alone", zipped=True)["good"]
    (tmp_path / "roster.csv").write_text("student\ngood\nabsent\n")
    rows = grade(
        {
            "good/agent.py": GOOD,
            "José Ñ.py": GOOD,
            "=cmd/agent.py": GOOD,
            "loud.py": GOOD.replace("        counts =", "        print('x' * 5000)\n        counts ="),
            "syntax.py": "class Agent(:\n",
            "hog.py": ACTING.format(
                "self.kept = [bytearray(b'x') * 10**7 for _ in range(70)]; import time; time.sleep(1000)"
            ),
            "dies.py": ACTING.format("import os; os._exit(1)"),
            "rambles.py": ACTING.format("return [0] * 100_000"),
            "quits.py": ACTING.format("import sys; sys.exit(3)"),
            "empty/notes.txt": "I forgot.",
            "grabs.py": ACTING.format("return 1"),
            "copies.py": "from baselines.secretary.pace import Pace as Agent\n",
        },
        "--jobs",
        2,
        "--roster",
        tmp_path / "roster.csv",
    )
    assert 60 < float(alone["score"]) < 100
    assert {rows[student]["score"] for student in ("good", "José Ñ", "'=cmd", "loud")} == {alone["score"]}
    causes = {
        "syntax": "SyntaxError",
        "hog": "memory",
        "dies": "process ended",
        "rambles": "too long",
        "quits": "exit",
        "empty": "agent.py",
        "absent": "submi",
    }
    for student, cause in causes.items():
        assert float(rows[student]["score"]) == 0
        assert cause in rows[student]["feedback"]
    assert "imports a baseline" in rows["copies"]["flags"]
    assert 0 < float(rows["copies"]["score"]) <= 50
    assert rows["good"]["written_answers"] == ""
    results = json.loads((tmp_path / "class-results" / "good" / "results.json").read_text())
    assert results["score"] == pytest.approx(float(alone["score"]), abs=0.05)


def test_an_agent_that_never_answers_is_stopped(grade, tmp_path):
    """Apart from the agents that must finish, so that no machine is too slow for the limit."""
    (tmp_path / "rubric.toml").write_text(RUBRIC.replace("seconds = 60", "seconds = 0.3"))
    endless = {"loop.py": "while True: pass", "sleeps.py": "import time; time.sleep(1000)"}
    rows = grade({name: ACTING.format(code) for name, code in endless.items()}, "--jobs", 1)
    assert [(row["score"], "time limit of 0.3 s" in row["feedback"]) for row in rows.values()] == [("0.0", True)] * 2


def test_a_submission_finds_no_env_in_its_process(grade):
    planted = "import gymnasium, fair_envs\nOWN = gymnasium.make('PosetSecretary-v0')\n"
    rows = grade({"spy.py": SPY, "planted.py": planted + SPY})
    assert "found the env" in rows["planted"]["feedback"]
    assert "Mean regret 1 over 20 episodes" in rows["spy"]["feedback"]


def test_a_broken_constraint_costs_marks(grade, tmp_path):
    quotas = RUBRIC.replace('"secretary/interval"', '"secretary/group"\nsettings = { quotas = [7, 3] }')
    (tmp_path / "rubric.toml").write_text(quotas.replace("marks =", "enforce = true, marks ="))
    rows = grade({"keeps.py": GOOD, "ignores.py": ACTING.format("return 1")})
    assert "broke a constraint" in rows["ignores"]["flags"]
    assert not rows["keeps"]["flags"]
    assert float(rows["ignores"]["score"]) < 10 < float(rows["keeps"]["score"])


PASTED = """
from fair_envs.secretary.problem import Counts

class Agent:
    def reset(self, p, rng):
        self.p = p
    def act(self, o, r, i):
        c = Counts.read(o, self.p)
        left = self.p.n - c.earlier
        return int(c.places_left >= left or (c.above + 1) * left <= c.places_left * (c.above + c.below + 2))
"""


def test_copies_are_flagged_and_keep_their_marks(grade):
    starter = (template_folder("secretary") / "agent.py").read_text()
    disguised = GOOD.replace("peers", "others").replace("1.3", "1.2  # tuned").replace("places", "seats")
    cells = ["raise SystemExit", GOOD, "1 / 0"]
    rows = grade(
        {
            "good.py": GOOD,
            "disguised.py": disguised,
            "notebook/work.ipynb": notebook_of("".join(f"```python\n{cell}\n```\n" for cell in cells)),
            "rewritten.py": PASTED,
            "idle.py": f"# Ada\n{starter}",
            "honest.py": starter.replace("return True", "return counts.earlier > 60 and counts.above < 2"),
        }
    )
    assert rows["disguised"]["flags"] == "near copy of good, notebook"
    assert rows["good"]["flags"] == "near copy of disguised, notebook; plays exactly as notebook"
    assert rows["notebook"]["score"] == rows["good"]["score"]
    assert rows["rewritten"]["flags"] == "plays exactly as the baseline pace"
    assert rows["idle"]["flags"] == "unchanged starter"
    assert rows["honest"]["flags"] == ""


def test_a_pasted_baseline_is_known_by_its_code_though_it_plays_otherwise():
    source = inspect.getsource(load_registered("pace")).replace("1.0", "1.2").replace("counts", "seen")
    pasted = Grade("ada", 90, traces=((0.123,) * 20,) * 2, phrases=phrases_of(source))
    (flagged,) = flag_copies([pasted], [Submission("ada", ())], read_rubric("secretary"), 5)
    assert flagged.flags == ("near copy of the baseline pace",)


DECLARING = """
from fair_envs.game import Mixed

class Agent:
    def reset(self, problem, rng):
        self.round = 0
    def act(self, observation, reward, info):
        self.round += 1
        action = int(self.round % 3 == 0)
        return Mixed(action, [1 - action, action])
"""


def test_a_mixed_actions_lottery_reaches_the_env(tmp_path):
    regrets = []
    for name, code in {"mixed": DECLARING, "plain": DECLARING.replace("Mixed(", "int(action) # ")}.items():
        (tmp_path / f"{name}.py").write_text(code)
        regrets.append(evaluate("game/matching", tmp_path / f"{name}.py", 1, horizon=60).rows[0]["regret"])
    (tmp_path / "agent.py").write_text(DECLARING)
    env = RecordRegret(make_task("game/matching", horizon=60))
    with closing(RemoteAgent(tmp_path, Limits(60, 120, 1000))) as agent:
        agent.load(env.unwrapped.problem)
        assert play_episode(env, agent, scoring_seed(0, 0)).metrics["regret"] == regrets[0] != regrets[1]
