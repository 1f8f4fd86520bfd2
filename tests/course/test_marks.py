"""What the built-in rubrics give to work that is empty, middling and good."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from fair_envs import BatchAgent, Hold, evaluate
from fair_envs.course.grader import Grader
from fair_envs.course.handout import write_assignment
from fair_envs.course.marks import Play, mark_part
from fair_envs.course.members import in_folder
from fair_envs.course.rubric import ASSIGNMENTS, read_rubric
from fair_envs.course.submissions import Submission

#: rl's weights are from `train.py --dense --gamma 1 --bias -3`, with --steps 1000000 and, for middling, 150000
SOLUTIONS = Path(__file__).with_name("solutions")
SEEDS = range(1, 11)


class Constant(BatchAgent):
    """The action that lies at ``level`` of the way through the action space."""

    def __init__(self, level):
        self.level = level

    def reset_batch(self, problems, rngs):
        space = problems[0].action_space
        self.action = space.high * self.level if space.shape else round(self.level * (space.n - 1))

    def act_batch(self, observations, rewards, infos):
        return np.array([self.action] * len(observations))


class ConstantPrice(Constant):
    def act(self, observation, reward, info):
        return Hold(self.action, 10_000)


def work(name, level, folder):
    write_assignment(name, folder)
    if level != "starter":
        target = "weights.npz" if name == "rl" else "agent.py"
        shutil.copy(SOLUTIONS / name / Path(target).with_stem(level or Path(target).stem), folder / target)
    return folder


def mark(grader, agent):
    """The grader's mark without the process between, which would double the cost."""
    total, rubric = 0.0, grader.rubric
    for part, ladder in zip(rubric.parts, grader.ladders, strict=True):
        report, play = evaluate(part.played, agent, part.episodes, grader.seed), Play()
        for row in report.rows:
            broke = row["violation"] and not report.sample.asymptotic_constraints
            (play.violations if broke else play.regrets).append(row["violation" if broke else "regret"])
        total += mark_part(part, rubric.worth(part), ladder, play, rubric.penalties.broken_constraint).score
    return round(total, 1)


def short_grader(name, share):
    rubric = read_rubric(name)
    for part in rubric.parts:
        part.episodes = max(2, round(share * part.episodes))
    return Grader(rubric, 0)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name != "individual")) for name in ASSIGNMENTS]
)
def test_the_grader_fails_the_starter_and_passes_the_model_solution(name, tmp_path):
    folders = [work(name, level, tmp_path / str(at)) for at, level in enumerate(["starter", None])]
    submissions = [Submission(folder.name, tuple(in_folder(folder))) for folder in folders]
    starter, solution = short_grader(name, 1 / 8).mark_all(submissions)
    print(name, starter.score, solution.score)
    assert (starter.flags, solution.flags) == (("unchanged starter",), ())
    assert starter.score < 40
    assert solution.score > 85, solution.lines


@pytest.mark.slow
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_no_constant_passes(name):
    grader = short_grader(name, 1 / 4)
    levels = np.linspace(0, 1, {"game": 20, "pricing": 11, "individual": 11}.get(name, 2))
    agents = [(ConstantPrice if name == "pricing" else Constant)(level) for level in levels]
    marks = [mark(grader, agent) for agent in (*agents, "best-blind")]
    print(name, max(marks[:-1]), marks[-1])
    assert max(marks) < 40


@pytest.mark.slow
def test_rl_is_not_passed_by_a_published_rule_nor_won_by_tuning_one():
    grader = short_grader("rl", 1 / 4)
    published = [mark(grader, agent) for agent in ("pace", "fair-rank", str(SOLUTIONS / "secretary" / "agent.py"))]
    tuned = [mark(grader, f"pace,leniency={leniency}") for leniency in (0.1, 0.13, 0.16, 0.2, 0.3)]
    print(published, tuned)
    assert max(published) < 40 and max(tuned) < 65


@pytest.mark.slow
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_mark_hardly_depends_on_the_seed(name, tmp_path):
    agents = [str(work(name, level, tmp_path / str(level)) / "agent.py") for level in (None, "middling")]
    graders = [Grader(read_rubric(name), seed) for seed in SEEDS]
    model, middling = np.array([[mark(grader, agent) for grader in graders] for agent in agents])
    print(name, model, middling)
    assert model.min() > 85 and 40 < middling.mean() < 85
    assert np.ptp(model) <= 8 and np.ptp(middling) <= 8
