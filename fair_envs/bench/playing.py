"""The work that a supervised process does: looking at a task, and playing some of an agent's episodes."""

import math
import os
import pickle
import platform
import sys
import traceback
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import fair_envs
from fair_envs.bench.file_watch import file_watch
from fair_envs.bench.sources import library_digest, registered_digest
from fair_envs.bench.suite import SuiteTask
from fair_envs.core.agent import Hold
from fair_envs.core.env import base_of
from fair_envs.core.errors import InputError, UnfitAgent
from fair_envs.core.registry import ENV_IDS
from fair_envs.core.seeds import scoring_seed, seed_global_generators
from fair_envs.evaluation.agents import AgentFactory, agent_factory, is_for, split_options
from fair_envs.evaluation.audit import audit
from fair_envs.evaluation.episodes import Episode, play_episode
from fair_envs.evaluation.runner import check_fit, env_for
from fair_envs.evaluation.supervised import announce
from fair_envs.wrappers import RecordRegret

#: for our own start-up: imports, Numba's compiler, and a user's table
SETUP_SECONDS = 1800
#: added to the time limit while an agent is imported
LOADING_SECONDS = 60
#: an audit gets the time of this many more episodes
AUDIT_EPISODES = 10
MAX_REASON_LENGTH = 600
_PACKAGES = ("gymnasium", "numpy", "numba", "scipy")
_AGENTS_PACKAGES = ("torch", "stable_baselines3")


@dataclass(frozen=True, kw_only=True)
class Piece:
    """Some of one agent's episodes on one task, or its audit."""

    task: SuiteTask
    spec: str
    #: ``None`` for the audit
    episodes: range | None
    #: the agent's ``.py`` file, if it is one
    source: str | None
    #: where relative paths start
    folder: str
    #: digests of our code and of a registered agent's, which must be the same wherever the piece runs
    library: str
    code: str | None
    time_limit: float


@dataclass(kw_only=True)
class Outcome:
    failure: str | None = None
    #: why the agent cannot play the task; empty if it is made for other problems
    unfit: str | None = None
    episodes: list[Episode] = field(default_factory=list)
    audit: dict[str, Any] | None = None
    shown: tuple[str, ...] = ()
    training_steps: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    files_read: set[str] = field(default_factory=set)
    files_written: set[str] = field(default_factory=set)


_surveys: dict[str, dict[str, Any]] = {}


def survey(entry: SuiteTask, folder: str) -> dict[str, Any]:
    """Facts about a task. This also compiles its kernels, which must not count against an agent's time."""
    if os.path.isdir(folder):
        os.chdir(folder)
    key = repr((entry.about, entry.definition))
    if key not in _surveys:
        try:
            _surveys[key] = _survey(entry)
        except InputError as error:
            raise InputError(f"The task {entry.name} cannot be built: {error}") from None
    return _surveys[key]


def _survey(entry: SuiteTask) -> dict[str, Any]:
    task = entry.build()
    env = RecordRegret(task.make())
    base, optima = base_of(env), set()
    env.action_space.seed(0)
    for seed in range(4):
        env.reset(seed=seed)
        optima.add(pickle.dumps((base.oracle().solution, base.oracle().value)))
        action = env.action_space.sample()
        with suppress(InputError):  # not every problem takes a Hold
            env.step(Hold(action, 2) if seed else action)
        base.batch.metrics(0)
    for interface in ENV_IDS[task.problem]:
        with suppress(InputError):  # an agent that asks for this interface will be told
            other = task.make(interface=interface)
            other.reset(seed=0)
            other.step(other.action_space.sample())
    return {
        "about": entry.about or task.room.scenarios.get(task.name.partition("/")[2], ""),
        "horizon": base.batch.horizon,
        "shown": list(base.batch.revealed),
        "notes": list(base.batch.notes),
        "fixed_instance": len(optima) == 1,
        "asymptotic_constraints": base.batch.asymptotic_constraints,
    }


def play(piece: Piece) -> Outcome:
    """Whatever the agent raises becomes the outcome's ``failure``."""
    survey(piece.task, piece.folder)
    if piece.library != library_digest(piece.task.problem) or piece.code != registered_digest(
        split_options(piece.spec)[0]
    ):
        raise InputError(
            f"The code of fair-envs or of {piece.spec} on {platform.node()} is not what this run began with. "
            "Install the same releases on every worker, and run again."
        )
    if piece.source is not None:
        sys.dont_write_bytecode = True  # a .pyc misses an edit made within the same second
        file_watch()
    attempt = _Attempt(piece)
    outcome = attempt.outcome
    try:
        attempt.run()
    except BaseException as error:  # sys.exit() too
        outcome.failure = f"{attempt.step}: {_describe(error, piece.source)}"
    if piece.source is not None:
        outcome.files_read = file_watch().read_under([Path(piece.source).parent, Path(piece.folder)])
        outcome.files_written = file_watch().written()
    used = [*_PACKAGES, *(name for name in _AGENTS_PACKAGES if piece.code is None and name in sys.modules)]
    outcome.versions = {"fair-envs": fair_envs.__version__, "python": platform.python_version()}
    outcome.versions |= {name: version(name) for name in used}
    return outcome


class _Attempt:
    def __init__(self, piece: Piece) -> None:
        self.piece, self.task, self.outcome = piece, piece.task.build(), Outcome()
        self.step = ""

    def begin(self, step: str, extra_seconds: float = 0) -> None:
        self.step = step
        announce(step, self.piece.time_limit + extra_seconds)

    def run(self) -> None:
        piece, outcome = self.piece, self.outcome
        self.begin("loading", LOADING_SECONDS)
        seed_global_generators(piece.task.seed)
        try:
            make_agent = agent_factory(piece.spec, self.task)
            agent = make_agent()
            if not is_for(agent, self.task.problem):
                outcome.unfit = ""
                return
            env = env_for(self.task, agent)
            self.begin("a trial reset")
            check_fit(self.task, agent)
        except UnfitAgent as reason:
            outcome.unfit = str(reason)
            return
        outcome.shown = base_of(env).batch.revealed
        steps = getattr(agent, "training_steps", getattr(getattr(agent, "model", None), "training_steps", None))
        outcome.training_steps = None if steps is None else int(steps)
        if piece.episodes is None:
            outcome.audit = self.audit(make_agent)
            return
        for index in piece.episodes:
            seed = scoring_seed(piece.task.seed, index)
            self.begin(f"episode {index} (seed {seed})")
            seed_global_generators(seed)
            episode = play_episode(env, make_agent(), seed)
            if not all(value is None or math.isfinite(value) for value in episode.metrics.values()):
                raise ArithmeticError(f"its scores are not finite: {episode.metrics}")
            outcome.episodes.append(episode)

    def audit(self, make_agent: AgentFactory) -> dict[str, Any]:
        self.begin("the audit", AUDIT_EPISODES * self.piece.time_limit)
        with warnings.catch_warnings(action="ignore"):  # the finding says what could not be played
            findings = audit(self.task, make_agent, self.piece.task.seed, effort=self.piece.task.effort).to_json()
        return {"verdict": findings["verdict"], "finding": findings["summary"]}


def _describe(error: BaseException, source: str | None) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if source and Path(frame.filename) == Path(source).resolve()
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return text[:MAX_REASON_LENGTH] + place
