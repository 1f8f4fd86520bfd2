"""What a problem tells the runner and the command line about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from fair_envs.core.agent import Agent

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure

    from fair_envs.core.batch import Batch, Metrics
    from fair_envs.core.scores import Scores


VIOLATED, NOTHING_FOUND = "violated", "no violation found"

#: how many of the agent's decisions an audit may take
EFFORTS = {"glance": 20_000, "quick": 100_000, "default": 1_600_000, "thorough": 40_000_000}
#: These stop short of the posets of five, on which some plausible rules first fail. Finding nothing is inconclusive.
WEAK_EFFORTS = ("glance", "quick")


class Findings(Protocol):
    """The outcome of an audit. ``str()`` gives it in words."""

    def to_json(self) -> dict[str, Any]:
        """Holds at least ``"verdict"``: ``"violated"`` or ``"no violation found"``."""


class Auditor(Protocol):
    def __call__(self, settings: Mapping[str, Any], make_agent: Callable[[], Agent], seed: int) -> Findings:
        """Audit fresh agents on the env built from ``settings``."""


@dataclass(frozen=True)
class Ceiling:
    """The least mean regret that any online agent can expect."""

    regret: float
    #: false for a bound, which the best agent may not reach
    exact: bool


def _plot_regret(figure: "Figure", results: Mapping[str, "Scores"]) -> None:
    from fair_envs.core.plots import draw_regret_curves

    draw_regret_curves(figure.subplots(), results)


@dataclass(frozen=True, kw_only=True)
class OwnTable:
    """What ``run`` can say of a user's table, beyond playing on it."""

    rows: int
    #: env arguments that suit the table, for those that the user left out
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: the horizon that is as long as the table, and what it counts
    length: int | None = None
    unit: str = ""
    #: the metrics of the table's own decisions, on the scale of these episodes
    recorded: Callable[["Batch"], "Metrics"] | None = None
    #: draws ``data`` that is split or fitted anew, and what several of those are called
    refit: Callable[["np.random.Generator"], Any] | None = None
    refits: str = ""
    notes: tuple[str, ...] = ()


def on_demand(module: str, function: str) -> Callable[[Mapping[str, Any]], Any]:
    """A hook whose module is imported only when it is called, since reading tables imports pandas."""
    return lambda settings: getattr(import_module(module), function)(settings)


@dataclass(frozen=True, kw_only=True)
class Room:
    """Each room's ``room`` module holds one of these as ``ROOM``."""

    #: one line for ``fair-envs list``
    summary: str
    #: a sentence or two on what regret is here, for the leaderboard
    regret_means: str = ""
    #: name -> one line of description
    scenarios: Mapping[str, str]
    default_scenario: str
    #: how many episodes ``run`` and ``evaluate`` play unless told
    episodes: int
    #: the table's columns; an entry that ends in "/" stands for every metric under it
    headline: tuple[str, ...] = ("regret", "reward", "violation")
    #: draws agents' scores side by side on an empty figure, which it may resize
    plot: Callable[["Figure", Mapping[str, "Scores"]], None] = _plot_regret
    #: settings that make any built-in scenario's episodes short
    quick: Mapping[str, Any]
    #: settings that keep training away from the rows used for scoring
    training: Mapping[str, Any] = field(default_factory=dict)
    #: env arguments that an agent's ``settings`` may choose, since they change only what it observes
    agent_settings: tuple[str, ...] = ()
    audit: Auditor | None = None
    #: audits whether the time of arrival matters
    audit_positions: Auditor | None = None
    #: audits the decisions recorded in the table that the settings name
    audit_records: Callable[[Mapping[str, Any]], Findings] | None = None
    #: for settings that name a table
    own_table: Callable[[Mapping[str, Any]], OwnTable] | None = None
    #: the ceiling under these env settings, or ``None`` where none is proved
    ceiling: Callable[[Mapping[str, Any]], Ceiling | None] = lambda settings: None
    #: name -> "module:Class" of the rules that a trained network may steer. Saved policies name these.
    controllers: Mapping[str, str] = field(default_factory=dict)
