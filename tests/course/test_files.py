"""Which of a student's files is marked."""

import json

import pytest

from fair_envs.course.notebooks import agent_cell, notebook_of
from fair_envs.course.rubric import template_folder

STARTER = (template_folder("secretary") / "agent.py").read_text()


def notebook(*cells):
    return notebook_of("".join(f"```python\n{cell}\n```\n" for cell in cells))


def agent(mark):
    return f"class Agent: pass  # mark {mark}"


@pytest.mark.parametrize(
    ("files", "marked"),
    [
        ({"agent.py": 77, "agent-1.py": 1}, "agent.py"),
        ({"agent.py": STARTER, "agent-1.py": 77}, "agent-1.py"),
        ({"agent-9.py": 1, "agent-10.py": 77}, "agent-10.py"),
        ({"agent.py": 77, "old/agent.py": 1, "helper.py": 2}, "agent.py"),
        ({"agent.py": 77, "notebook.ipynb": notebook(agent(1))}, "agent.py"),
        ({"agent.py": STARTER, "notebook.ipynb": notebook(agent(1), agent(77), "Agent()")}, "notebook.ipynb"),
        ({"mine.py": agent(77), "helper.py": 1, "notebook.ipynb": notebook("print(1)")}, None),
        ({"notebook.ipynb": notebook(agent(77))}, None),
    ],
)
def test_the_choice_among_several_is_said(on_paper, files, marked):
    row = on_paper({"bo.py": 1} | {f"ada/{name}": content for name, content in files.items()})["ada"]
    assert row["score"] == "77.0"
    assert row["flags"] == (f"several files: marked {marked}" if marked else "")
    assert marked is None or f"Marked {marked}, and not" in row["feedback"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"one.py": agent(1), "two.py": agent(2)}, "Any of one.py, two.py could be"),
        ({"work.ipynb": notebook("x = 1")}, "no notebook with a cell that defines"),
        ({"work.ipynb": "{not json"}, "no notebook with a cell that defines"),
    ],
)
def test_no_agent_is_explained(on_paper, files, cause):
    rows = on_paper({"bo.py": 1} | {f"ada/{name}": content for name, content in files.items()})
    assert cause in rows["ada"]["feedback"]


def test_only_the_agents_cell_and_the_imports_that_it_uses_are_taken(tmp_path):
    cell = "%%writefile agent.py\nclass Agent:\n    size = np.pi + floor(1.5)"
    others = "!pip install x\nimport absent, numpy as np\nfrom math import floor\nfrom agent import Agent\n1 / 0"
    document = json.loads(notebook(others, cell, "1 / 0"))
    for each in document["cells"]:  # as Jupyter saves them
        each["source"] = each["source"].splitlines(keepends=True)
    (tmp_path / "n.ipynb").write_text(json.dumps(document))
    exec(agent_cell(tmp_path / "n.ipynb"), names := {})
    assert names["Agent"].size == pytest.approx(4.14159, abs=1e-5)
