import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fair_envs.core.registry import ENV_IDS, find_room
from tests.released.snapshot import trace

ROOT = Path(__file__).parents[2]
KERNEL = """
from fair_envs.core.compiled import kernel
@kernel
def double(value):
    return 2 * value
@kernel
def halve(value):
    return value // 2
"""
USE = "import mine; print(mine.double(21), mine.halve(84))"


def run(folder, script=USE, **variables):
    (folder / "mine.py").exists() or (folder / "mine.py").write_text(KERNEL)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), **variables}
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.stdout == "42 42\n", done.stderr
    return done.stderr


def test_a_truncated_cache_is_compiled_again(tmp_path):
    assert "Compiling" in run(tmp_path, "import logging; logging.basicConfig(level='INFO'); " + USE)
    for name, suffix in (("double", "nbi"), ("halve", "nbc")):
        (file,) = tmp_path.glob(f"cache/**/*{name}*.{suffix}")
        file.write_bytes(file.read_bytes()[:40])
    assert run(tmp_path) == ""


def test_with_nowhere_to_write_there_is_one_warning(tmp_path):
    # Root may write anywhere, but nobody can make a folder under a file.
    for name in ("cache", "__pycache__", "home"):
        (tmp_path / name).touch()
    errors = run(tmp_path, HOME=str(tmp_path / "home"), XDG_CACHE_HOME=str(tmp_path / "home"))
    assert errors.count("Compiled code cannot be kept") == 1


def crowded_kernels(source):
    compiled = {"kernel", "lean_kernel", "inlined"}
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    kernels = (each for each in functions if compiled & set(map(ast.unparse, each.decorator_list)))
    return [each.name for each in kernels if len(each.args.args) > 8]


def test_no_kernel_takes_more_than_eight_arguments():
    assert crowded_kernels("@kernel\ndef planted(a, b, c, d, e, f, g, h, i): pass") == ["planted"]
    files = [path for package in ("fair_envs", "baselines") for path in (ROOT / package).rglob("*.py")]
    assert not [(path.name, name) for path in files for name in crowded_kernels(path.read_bytes())]


def test_uncompiled_kernels_play_the_same_episodes():
    cases = [json.dumps(["env", ids["default"], find_room(name).quick, False]) for name, ids in ENV_IDS.items()]
    script = "import json, sys, tests.released.snapshot as s; print(json.dumps(list(map(s.trace, sys.argv[1:]))))"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script, *cases], cwd=ROOT, env=environment)
    for case, uncompiled in zip(cases, json.loads(printed), strict=True):
        assert uncompiled == pytest.approx(trace(case), rel=1e-6), case
