"""Time and memory of a run on a table of a million rows, against one a tenth as long; and of a wide file."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from fair_envs.tables import read_table

ROLES = {
    "secretary": (["truth=mark", "score=guess", "group=team", "decision=hired"], "pace"),
    "pricing": (["segment=team", "price=price", "quantity=sold", "time=week"], "cautious-ls"),
    "knapsack": (["label=passed", "group=team", "features=guess", "features=price", "decision=hired"], "primal-dual"),
}


def write_table(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    marks, prices = rng.uniform(0, 100, rows), rng.uniform(1, 2, rows)
    columns = {
        "mark": marks,
        "guess": marks + rng.normal(0, 20, rows),
        "team": rng.choice(["north", "south"], rows),
        "week": np.arange(rows) // 100,
        "price": prices,
        "sold": rng.poisson(30 - 10 * prices),
        "passed": (marks > 50).astype(int),
        "hired": (marks + rng.normal(0, 20, rows) > 85).astype(int),
    }
    pd.DataFrame(columns).round(3).to_csv(path, index=False)


def measure(problem: str, table: Path, audit: bool = False) -> tuple[float, float]:
    """CPU seconds and peak megabytes of the whole command. Needs Linux."""
    roles, agent = ROLES[problem]
    words = ["audit", problem] if audit else ["run", problem, "--agent", agent, "--episodes=5"]
    command = [sys.executable, "-m", "fair_envs.cli", *words, "--data", str(table)]
    process = subprocess.Popen(
        [*command, *(f"--column={role}" for role in roles)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"The {problem} run failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def reading_seconds(folder: str, cells: int, width: int) -> float:
    """The least CPU time of three to read three columns of a file of numbers."""
    values, seconds = np.random.default_rng(0).integers(10_000, size=(cells // width, width)) / 100, []
    text = "\n".join(",".join(map(str, row)) for row in [[f"c{at}" for at in range(width)], *values.tolist()])
    for attempt in range(3):
        (path := Path(folder, f"{width}-{attempt}.csv")).write_text(text, encoding="utf-8")
        start = time.process_time()
        read_table(path, {"score": ["c0", "c4", f"c{width - 1}"]}).matrix("score")
        seconds.append(time.process_time() - start)
    return min(seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for cells in (250_000, 2_000_000):
            wide, narrow = (reading_seconds(folder, cells, width) for width in (5000, 10))
            print(f"{cells:,} cells in 5,000 columns: {wide:.2f} s, {wide / narrow:.1f}x as many in 10 columns")
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_table(small, 10**5)
        write_table(large, 10**6)
        for problem in ROLES:
            measure(problem, small)  # compiles the kernels
            (short, _), (long, megabytes) = measure(problem, small), measure(problem, large)
            print(
                f"{problem:<10} a million rows: {long:.1f} s, {long / short:.1f}x a tenth of them; {megabytes:,.0f} MB"
            )
            print("{:<10} their audit: {:.1f} s; {:,.0f} MB".format("", *measure(problem, large, audit=True)))
