import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from fair_envs.course.check import check
from fair_envs.course.handout import WHEEL

SOLUTION = Path(__file__).with_name("solutions") / "secretary" / "agent.py"


def test_the_autograder_marks_a_submission_by_the_teachers_rubric(cli, tmp_path):
    handout, root = tmp_path / "handout", tmp_path / "autograder"
    assert "needs that wheel too" in cli("assignment", "secretary", handout, "--gradescope")[1]
    rubric = handout / "rubric.toml"
    rubric.write_text(rubric.read_text().replace("episodes = ", "episodes = 12 # ").replace("Intervals", "Edited"))
    (handout / WHEEL).write_bytes(b"a wheel")
    assert "autograder.zip to Gradescope" in cli("assignment", "secretary", handout, "--gradescope")[1]

    with zipfile.ZipFile(handout / "autograder.zip") as archive:
        assert sorted(archive.namelist()) == [WHEEL, "rubric.toml", "run_autograder", "setup.sh"]
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(root / "source")
    Path(shutil.copy(root / "source" / "run_autograder", root)).chmod(0o755)
    (root / "results").mkdir()
    (root / "submission").mkdir()
    shutil.copy(SOLUTION, root / "submission" / "my_agent.py")
    (root / "submission" / "helper.py").write_text("")
    subprocess.run(["bash", "-n", root / "source" / "setup.sh"], check=True)
    # This Python stands in for the one that setup.sh installs.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    (root / "source" / "seed").write_text("5")
    done = subprocess.run([root / "run_autograder"], cwd=root, env=os.environ | {"PATH": path}, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"Flags: none\n"), done.stderr

    results = json.loads((root / "results" / "results.json").read_text())
    shutil.copy(SOLUTION, handout)
    assert 50 < results["score"] == check("secretary", handout, 5).score
    assert results["tests"][0]["name"] == "Edited"
    assert sum(test["max_score"] for test in results["tests"]) == 100
    assert abs(sum(test["score"] for test in results["tests"]) - results["score"]) < 0.1
