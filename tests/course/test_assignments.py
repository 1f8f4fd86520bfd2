import nbformat
import pytest
from nbclient import NotebookClient

from fair_envs.course.handout import write_assignment
from fair_envs.course.rubric import ASSIGNMENTS


@pytest.mark.slow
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
