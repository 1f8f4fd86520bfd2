import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

SUITE = '[[tasks]]\ntask = "biased"\nsettings = { horizon = 50 }\nepisodes = 20\n'
DASK = "import sys; {}; from dask.cli import run_cli; run_cli()"
WITHOUT = "sys.modules['fair_envs'] = None"
OTHER_RELEASE = "import fair_envs.bench.files as files; files.package_digest = str"


@contextmanager
def dask(prelude, *arguments):
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-c", DASK.format(prelude), *arguments, *shared, "--scheduler-file", "scheduler.json"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """On a scheduler that lacks fair-envs, with one worker that starts after the given line."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "suite.toml").write_text(SUITE)

    def run(prelude):
        with ExitStack() as stack:
            scheduler, file = (
                stack.enter_context(dask(WITHOUT, "scheduler", "--port", "0")),
                tmp_path / "scheduler.json",
            )
            while not (file.exists() and file.read_text().endswith("}")):
                assert scheduler.poll() is None
                time.sleep(0.1)
            stack.enter_context(dask(prelude, "worker", "--no-nanny", "--nthreads", "1"))
            command = ["bench", "--suite", "suite.toml", "--agent", "lin-ucb", "--out", "dask", "--scheduler"]
            command = [sys.executable, "-m", "fair_envs.cli", *command, json.loads(file.read_text())["address"]]
            return subprocess.run(command, capture_output=True, text=True, timeout=600)

    return run


@pytest.mark.parametrize(
    ("prelude", "words"),
    [(WITHOUT, "lacks fair-envs"), pytest.param(OTHER_RELEASE, "another release", marks=pytest.mark.slow)],
    ids=["without", "other"],
)
def test_a_worker_without_this_release_is_named(bench, prelude, words):
    done = bench(prelude)
    assert done.returncode == 2 and words in done.stderr and "tcp://127.0.0.1" in done.stderr, done.stderr
    assert "Traceback" not in done.stderr


def test_dask_gives_the_scores_of_one_job(bench, cli, tmp_path):
    assert bench("pass").returncode == 0
    cli("bench", "--suite", "suite.toml", "--agent", "lin-ucb", "--out", "local", "--jobs", 1)
    dask, local = (
        [json.loads(p.read_text())["runs"] for p in sorted(tmp_path.glob(f"{n}/**/*.json"))] for n in ("dask", "local")
    )
    assert dask == local and len(local) == 2
