import runpy
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from fair_envs.course.check import check
from fair_envs.course.handout import write_assignment

ASSIGNMENTS = ["secretary", "pricing", "knapsack", "game", "rl"]
SOLUTIONS = Path(__file__).with_name("solutions")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name != "pricing")) for name in ASSIGNMENTS]
)
def test_the_starter_scores_poorly_and_the_model_solution_well(name, tmp_path):
    write_assignment(name, tmp_path)
    starter = check(name, tmp_path, 0)
    assert starter.score < 40
    assert not starter.flags
    if name == "rl":
        train = runpy.run_path(str(tmp_path / "train.py"))
        train["save"](train["train"](1_000_000, dense=True, gamma=1.0)[0], tmp_path / "weights.npz")
    else:
        shutil.copy(SOLUTIONS / name / "agent.py", tmp_path)
    solution = check(name, tmp_path, 0)
    assert solution.score > 90, solution.lines
    assert not solution.flags


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_notebook_runs_and_draws(name, tmp_path):
    write_assignment(name, tmp_path)
    notebook = nbformat.read(tmp_path / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
    assert ("[rl]" in (tmp_path / "requirements.txt").read_text()) == (name == "rl")


def test_a_students_work_is_never_overwritten(cli, tmp_path):
    (tmp_path / "agent.py").write_text("# mine")
    cli("assignment", "secretary", tmp_path)
    assert (tmp_path / "agent.py").read_text() == "# mine"
    assert "{{" not in (tmp_path / "README.md").read_text()
