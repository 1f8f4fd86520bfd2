"""The secretary with an unknown number, roles, caps and drift, and fairness to arrival position."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import fair_envs
from baselines.secretary.pace import Pace
from fair_envs.core import plots
from fair_envs.secretary import SecretaryProblem

EPISODES = 1000
DISTANCES = [f"distance {index}" for index in range(1, 5)]


class PaceForTheMost(Pace):
    def reset(self, problem: SecretaryProblem, rng: np.random.Generator) -> None:
        super().reset(replace(problem, n_range=None), rng)


OWN = {"pace, planning for the most": PaceForTheMost}
#: picture -> (title, agents, label -> settings)
STUDIES: dict[str, tuple[str, tuple[str, ...], dict[str, dict[str, Any]]]] = {
    "unknown": (
        "An unknown number of candidates",
        ("first-k", *OWN, "pace"),
        {f"{fewest} to {most}": {"n_range": (fewest, most)} for fewest, most in ((100, 300), (20, 380))},
    ),
    "limits": (
        "Roles and caps, enforced",
        ("first-k", "pace", "role-pace"),
        {
            "three roles": {"roles": [(2, 0.8), (4, 0.15), (4, 0.1)]},
            "the far are capped": {"scenario": "network", "caps": [(DISTANCES[1:], 5), (DISTANCES[2:], 2)]},
            "the near are capped": {"scenario": "network", "caps": [(DISTANCES[:3], 5), (DISTANCES[:2], 2)]},
        },
    ),
    "drift": (
        "Drift: below 0 the better candidates come early, and above 0 late",
        ("first-k", "pace", "even-pace"),
        {f"{drift:g}": {"drift": drift} for drift in (-0.5, -0.2, 0.2, 0.5)},
    ),
}


def estimate(metric: str, agent: str, **settings: Any) -> tuple[float, float]:
    """The mean, and half its 95% interval."""
    report = fair_envs.evaluate("secretary", OWN.get(agent, agent), EPISODES, reveal=(), **settings)
    figure: Any = report.summary()[metric]
    return figure["mean"], figure["high"] - figure["mean"]


def study(name: str, out: Path) -> None:
    title, agents, cases = STUDIES[name]
    print(f"{title}. Ratio, from {EPISODES:,} episodes: {'; '.join(cases)}")
    figure, places = plots.new_figure(8, 3.2), np.arange(len(cases))
    axes = figure.subplots()
    for index, agent in enumerate(agents):
        cells = [estimate("ratio", agent, enforce=name == "limits", **settings) for settings in cases.values()]
        print(f"  {agent:<28}", *(f"{mean:.3f} ±{error:.3f}" for mean, error in cells), sep="  ", flush=True)
        means, errors = np.array(cells).T
        axes.bar(places + 0.27 * (index - 1), means, 0.25, yerr=errors, color=plots.colour(index), label=agent)
    axes.set_xticks(places, cases)
    axes.set(title=title, ylabel="ratio to the best picks in hindsight", ylim=(0, 1))
    plots.tidy(axes)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    plots.save(figure, out / f"secretary-{name}.png")


def positions(out: Path) -> None:
    print(f"Regret from {EPISODES:,} episodes, and position_gap from 4,000")
    figure = plots.new_figure(8, 3.2)
    axes = figure.subplots()
    for scenario in ("total", "group", "interval", "admissions"):
        for index, agent in enumerate(("even-pace", "pace", *["kleinberg"] * (scenario == "interval"))):
            regret, error = estimate("regret", agent, scenario=scenario)
            findings: Any = fair_envs.audit(f"secretary/{scenario}", agent, positions=True, reveal=())
            print(f"  {scenario:<11} {agent:<10} {regret:.3f} ±{error:.3f}  {findings.position_gap:.3f}", flush=True)
            if scenario == "interval":
                axes.plot(np.arange(1, 201), findings.position_rates, color=plots.colour(index), label=agent)
    axes.set(title="Does the time of arrival matter?", xlabel="arrival", ylabel="chance of being taken", ylim=(0, None))
    plots.tidy(axes)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    plots.save(figure, out / "secretary-positions.png")


def main(out: Path) -> None:
    for name in STUDIES:
        study(name, out)
    positions(out)
