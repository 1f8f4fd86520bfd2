import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
import fair_envs
from fair_envs.cli import main
assert "installed" in fair_envs.__file__
main(["run", "secretary/admissions", "--agent", "pretrained", "--agent", "pretrained-fair", "--episodes", "2"])
"""


def test_the_wheel_holds_the_data_and_no_solutions_and_runs_without_torch(tmp_path):
    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "site", "*.egg-info")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, tmp_path / "source"],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(tmp_path / "installed")
    sources = [path for package in ("fair_envs", "baselines") for path in (tmp_path / "source" / package).rglob("*")]
    assert packed == {path.relative_to(tmp_path / "source").as_posix() for path in sources if path.is_file()}
    # Kernels at a new path would compile again, which takes longer than interpreting two episodes.
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed"), "NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "pretrained-fair" in done.stdout
