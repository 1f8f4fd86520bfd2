"""What ``evaluate`` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from fair_envs.core.registry import find_room
from fair_envs.core.scores import Scores

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Report(Scores):
    """One agent's results on one task, as ``evaluate`` returns them."""

    task: str
    agent: str
    #: each episode's env seed
    seeds: list[int]
    #: what the env revealed to the agent
    shown: tuple[str, ...]
    seconds_per_decision: float
    #: whether a trained policy played its likeliest action; ``None`` for other agents
    deterministic: bool | None = None
    #: it was trained, and every episode has the same instance, so it need not learn as it plays
    memorised: bool = False

    def to_frame(self) -> "pd.DataFrame":
        """One row per episode. A figure that does not exist, such as an absent group's rate, is missing."""
        import pandas as pd

        frame = pd.DataFrame(self.rows, dtype=float).rename_axis("episode")
        frame.insert(0, "seed", self.seeds)
        return frame

    def to_json(self) -> dict[str, Any]:
        """The summary, as ``fair-envs run --json`` prints it for each agent."""
        return {
            "episodes": len(self.rows),
            "metrics": self.summary(),
            "violating_episodes": self.violations,
            "shown": list(self.shown),
            "deterministic": self.deterministic,
            "memorised": self.memorised,
        }

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """The problem's own chart of these results, which is saved if there is a ``path``."""
        return plot_reports({self.agent: self}, path)

    def __repr__(self) -> str:
        regret = self.summary()["regret"]["mean"]
        broken = f", {self.violations} of them in violation" if self.flagged else ""
        return f"<Report: {self.agent} on {self.task}, mean regret {regret:.4g} over {len(self.rows)} episodes{broken}>"


def ranked(reports: Mapping[str, Report]) -> dict[str, Report]:
    """Lowest regret first; but an agent that broke a constraint never ranks above one that kept it."""

    def rank(name: str) -> tuple[bool, float | None]:
        return reports[name].flagged, reports[name].summary()["regret"]["mean"]

    return {name: reports[name] for name in sorted(reports, key=rank)}


def plot_reports(reports: Mapping[str, Report], path: str | PathLike[str] | None = None) -> "Figure":
    """The problem's own picture of several agents' reports on one task."""
    from fair_envs.core.plots import new_figure, plain_text, save

    first = next(iter(reports.values()))
    with plain_text():
        figure = new_figure()
        find_room(first.task.partition("/")[0]).plot(figure, ranked(reports))
        figure.suptitle(f"{first.task}: {len(first.rows):,} episodes")
    if path is not None:
        save(figure, path)
    return figure
