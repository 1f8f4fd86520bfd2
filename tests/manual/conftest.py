import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock


@pytest.fixture(scope="session")
def manual(tmp_path_factory, worker_id):
    """The folder of a strict build, which all of xdist's workers share."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "manual"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            draft = tmp_path_factory.mktemp("draft")
            command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", draft]
            build = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
            assert build.returncode == 0, build.stderr
            draft.rename(folder)
    return folder
