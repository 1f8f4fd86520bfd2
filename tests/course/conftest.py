import csv
import re
import zipfile
from pathlib import Path

import pytest

from fair_envs.course.grader import Grader
from fair_envs.course.marks import Grade, Ladder, PartMark


@pytest.fixture
def on_paper(cli, tmp_path, monkeypatch):
    """``fair-envs grade`` with everything but the play: a submission's mark is the number after "mark" in it."""

    def read_mark(self, student, folder):
        score = float(re.search(r"mark (\d+)", (folder / "agent.py").read_text())[1])
        return Grade(student, score, parts=(PartMark("Part", score, 100, "Mean regret <1."),))

    monkeypatch.setattr(Ladder, "measure", lambda part, seed: None)
    monkeypatch.setattr(Grader, "_mark_folder", read_mark)
    monkeypatch.chdir(tmp_path)

    def run(files, *flags, assignment="secretary", code=0):
        with zipfile.ZipFile("submissions.zip", "w") as archive:
            for name, content in files.items():
                archive.writestr(name, f"# mark {content}" if isinstance(content, int) else content)
        status, _, run.said = cli("grade", assignment, "submissions.zip", "--out=marks.csv", "--jobs=1", *flags)
        run.said = " ".join(run.said.split())
        assert status == code, run.said
        if code:
            return None
        with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
            run.rows = list(csv.DictReader(file))
        return {row["student"]: row for row in run.rows}

    return run
