"""Marking submissions. The envs and their seeds never enter a submission's process."""

import operator
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fair_envs.core.env import base_of
from fair_envs.core.errors import InputError
from fair_envs.core.seeds import digest, scoring_seed
from fair_envs.course.child import MAX_ERROR_LENGTH
from fair_envs.course.limits import Stopped
from fair_envs.course.markers import Markers
from fair_envs.course.marks import Grade, Ladder, Play, mark_part
from fair_envs.course.remote import AgentError, RemoteAgent
from fair_envs.course.rubric import Part, Rubric
from fair_envs.course.submissions import Submission
from fair_envs.course.unpack import unpack
from fair_envs.evaluation.episodes import play_episode
from fair_envs.wrappers import RecordRegret

#: printing more than this is worth a remark
CHATTY_BYTES = 10_000


def student_rng(episode: int) -> np.random.Generator:
    """Owes nothing to the teacher's seed. Even a hash of it would let a small seed be found by trial."""
    return np.random.default_rng(digest("student", episode))


class Grader:
    """Plays the rubric's baselines once, and then marks any number of submissions on the same episodes."""

    def __init__(self, rubric: Rubric, seed: int) -> None:
        self.rubric, self.seed = rubric, seed
        self.ladders = [Ladder.measure(part, seed) for part in rubric.parts]

    def mark_all(
        self, submissions: Sequence[Submission], jobs: int = 1, on_marked: Callable[[], None] = lambda: None
    ) -> list[Grade]:
        """Each job plays its envs in a process of its own, since threads would queue for this one's interpreter."""
        if (jobs := min(jobs, len(submissions))) > 1:
            with closing(Markers(jobs)) as markers:
                return markers.map(partial(self._mark, run=markers.call), submissions, on_marked)
        grades = []
        for submission in submissions:
            grades.append(self.mark(submission))
            on_marked()
        return grades

    def mark(self, submission: Submission) -> Grade:
        return self._mark(submission, run=operator.call)

    def _mark(self, submission: Submission, run: Callable[..., Grade]) -> Grade:
        with tempfile.TemporaryDirectory(prefix="fair-envs-", ignore_cleanup_errors=True) as scratch:
            try:
                folder = unpack(submission, Path(scratch))
                # An open zip cannot be sent to another process.
                return run(self._mark_folder, replace(submission, members=()), folder)
            except (Stopped, AgentError) as reason:
                return Grade(
                    submission.student, 0.0, (f"Not marked. {reason}",), (), (*submission.flags, "did not run")
                )

    def _mark_folder(self, submission: Submission, folder: Path) -> Grade:
        with closing(RemoteAgent(folder, self.rubric.limits)) as agent:
            return self._examine(submission, agent)

    def _examine(self, submission: Submission, agent: RemoteAgent) -> Grade:
        rubric, notes, flags = self.rubric, [], [*submission.flags]
        try:
            needs, interface = agent.load(base_of(rubric.parts[0].task.make()).problem)
        except AgentError as error:
            raise Stopped(f"It failed to load: {error}") from None
        plays = [self._play(part, agent, needs, interface) for part in rubric.parts]
        parts = tuple(
            mark_part(part, rubric.worth(part), ladder, play, rubric.broken_constraint)
            for part, ladder, play in zip(rubric.parts, self.ladders, plays, strict=True)
        )
        score = sum(part.score for part in parts)
        printed, borrowed = agent.report()
        if borrowed:
            flags.append("imports a baseline")
            cost = f", which costs {rubric.imported_baseline:g}% of the marks" if rubric.imported_baseline else ""
            notes.append(f"Flagged: it imports a shipped baseline ({', '.join(borrowed)}){cost}. Write your own.")
            score *= 1 - rubric.imported_baseline / 100
        if printed > CHATTY_BYTES:
            notes.append(f"It printed {printed:,} bytes, which were discarded. Printing uses up the time limit.")
        if any(play.errors for play in plays):
            flags.append("errors")
        if any(play.violations for play in plays):
            flags.append("broke a constraint")
        return Grade(submission.student, round(score, 1), tuple(notes), parts, tuple(flags))

    def _play(self, part: Part, agent: RemoteAgent, needs: list[str], interface: str | None) -> Play:
        try:
            env = RecordRegret(part.task.make(interface=interface), curve_points=0)
        except InputError as error:
            return Play(errors=[str(error)] * part.episodes)
        # An agent may ask for more, but here the rubric decides what is shown.
        hidden = [need for need in needs if need not in base_of(env).batch.revealed]
        hint = f" (Agent.needs asks for {', '.join(hidden)}, which this part does not reveal)" if hidden else ""
        play = Play()
        for episode in range(part.episodes):
            try:
                metrics = play_episode(env, agent, scoring_seed(self.seed, episode), student_rng(episode)).metrics
            except (AgentError, InputError, OverflowError) as error:
                play.errors.append(str(error)[:MAX_ERROR_LENGTH] + hint)
            else:
                # A target that is only approached in the limit is missed a little by every agent.
                if (violation := metrics["violation"]) and not base_of(env).batch.asymptotic_constraints:
                    play.violations.append(violation)
                else:
                    play.regrets.append(metrics["regret"] or 0.0)
        return play
