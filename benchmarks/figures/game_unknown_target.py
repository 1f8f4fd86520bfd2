"""What it costs Blackwell's strategy to estimate the target."""

from pathlib import Path
from typing import Any

import numpy as np

import fair_envs
from baselines.game.blackwell import Blackwell
from fair_envs.core import plots

EPISODES = 200
COLUMNS = (("witness", 1000), ("reactive", 1000), ("reactive", 10_000))


class NeverEstimates(Blackwell):
    def estimated_laws(self) -> np.ndarray:
        return np.full(self.counts.shape, 1 / self.counts[0].size)


#: the agent, and whether it knows the target
ROWS: dict[str, tuple[Any, bool]] = {
    "known target": ("blackwell", True),
    "estimated": ("blackwell", False),
    "estimated, widen=1": ("blackwell,widen=1", False),
    "assumes a uniform law": (NeverEstimates, False),
    "random actions": ("random", False),
}


def main(out: Path) -> None:
    figure = plots.new_figure(8, 4.6)
    axes = figure.subplots()
    print(f"{'distance on game/forecasting':<30}" + "".join(f"{f'{n}, T = {t:,}':>23}" for n, t in COLUMNS))
    for index, (label, (agent, known)) in enumerate(ROWS.items()):
        line = f"{label:<30}"
        for nature, horizon in COLUMNS:
            settings: dict[str, Any] = {"nature": nature, "horizon": horizon, "known_target": known}
            report = fair_envs.evaluate("game/forecasting", agent, EPISODES, **settings)
            found: Any = report.summary()["regret"]
            line += f"{found['mean']:>14.5f} ±{(found['high'] - found['low']) / 2:.5f}"
        print(line, flush=True)
        axes.plot(report.curve_rounds, report.curves.mean(axis=0), color=plots.colour(index), label=label)
    axes.set(title="Forecasting against the reactive Nature", xlabel="round", ylabel="mean distance to the true target")
    plots.log_scale(axes)
    plots.tidy(axes)
    axes.legend(frameon=False)
    plots.save(figure, out / "game-unknown-target.png")
