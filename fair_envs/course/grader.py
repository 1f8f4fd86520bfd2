"""Marking submissions. The envs and their seeds never enter a submission's process."""

import operator
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from fair_envs.core.env import base_of
from fair_envs.core.errors import InputError
from fair_envs.core.seeds import scoring_seed
from fair_envs.course.child import MAX_ERROR_LENGTH
from fair_envs.course.copies import flag_copies
from fair_envs.course.jobs import MarkingJobs
from fair_envs.course.limits import Stopped
from fair_envs.course.marks import Grade, Ladder, Play, mark_part
from fair_envs.course.phrases import phrases_in
from fair_envs.course.remote import AgentError, RemoteAgent
from fair_envs.course.rubric import Part, Rubric, student_rng
from fair_envs.course.submissions import Submission
from fair_envs.course.unpack import AgentFile, unpack
from fair_envs.evaluation.episodes import play_episode
from fair_envs.wrappers import RecordRegret

#: printing more than this is worth a remark
CHATTY_BYTES = 10_000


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
            with closing(MarkingJobs(jobs)) as pool:
                grades = pool.map(partial(self._mark, run=pool.call), submissions, on_marked)
        else:
            grades = []
            for submission in submissions:
                grades.append(self.mark(submission))
                on_marked()
        return flag_copies(grades, submissions, self.rubric, self.seed)

    def mark(self, submission: Submission) -> Grade:
        """On its own, and so with no search for copies."""
        return self._mark(submission, run=operator.call)

    def _mark(self, submission: Submission, run: Callable[..., Grade]) -> Grade:
        with tempfile.TemporaryDirectory(prefix="fair-envs-", ignore_cleanup_errors=True) as scratch:
            chosen = AgentFile(Path(scratch))
            try:
                chosen = unpack(submission, Path(scratch), self.rubric.starter)
                grade = run(self._mark_folder, submission.student, chosen.folder)
            except (Stopped, AgentError) as reason:
                grade = Grade("", 0.0, (f"Not marked. {reason}",), flags=("did not run",))
        return replace(
            grade,
            student=submission.student,
            ids=submission.ids,
            notes=(*chosen.notes, *grade.notes),
            flags=(*submission.flags, *chosen.flags, *grade.flags),
        )

    def _mark_folder(self, student: str, folder: Path) -> Grade:
        phrases = phrases_in(folder)
        with closing(RemoteAgent(folder, self.rubric.limits)) as agent:
            return replace(self._examine(agent), student=student, phrases=phrases)

    def _examine(self, agent: RemoteAgent) -> Grade:
        rubric, notes, flags = self.rubric, [], []
        try:
            needs, interface = agent.load(base_of(rubric.parts[0].played.make()).problem)
        except AgentError as error:
            raise Stopped(f"It failed to load: {error}") from None
        plays = [self._play(part, agent, needs, interface) for part in rubric.parts]
        parts = tuple(
            mark_part(part, rubric.worth(part), ladder, play, rubric.penalties.broken_constraint)
            for part, ladder, play in zip(rubric.parts, self.ladders, plays, strict=True)
        )
        score = sum(part.score for part in parts)
        printed, borrowed = agent.report()
        if borrowed:
            flags.append("imports a baseline")
            penalty = rubric.penalties.imported_baseline
            cost = f", which costs {penalty:g}% of the marks" if penalty else ""
            notes.append(f"Flagged: it imports a shipped baseline ({', '.join(borrowed)}){cost}. Write your own.")
            score *= 1 - penalty / 100
        if printed > CHATTY_BYTES:
            notes.append(f"It printed {printed:,} bytes, which were discarded. Printing uses up the time limit.")
        if any(play.errors for play in plays):
            flags.append("errors")
        if any(play.violations for play in plays):
            flags.append("broke a constraint")
        traces = tuple(tuple(play.trace) for play in plays)
        return Grade("", round(score, 1), tuple(notes), parts, tuple(flags), traces=traces)

    def _play(self, part: Part, agent: RemoteAgent, needs: list[str], interface: str | None) -> Play:
        try:
            env = RecordRegret(part.played.make(interface=interface), curve_points=0)
        except InputError as error:
            return Play(errors=[str(error)] * part.episodes, trace=[None] * part.episodes)
        # An agent may ask for more, but here the rubric decides what is shown.
        hidden = [need for need in needs if need not in base_of(env).batch.revealed]
        hint = f" (Agent.needs asks for {', '.join(hidden)}, which this part does not reveal)" if hidden else ""
        play = Play()
        for episode in range(part.episodes):
            try:
                metrics = play_episode(env, agent, scoring_seed(self.seed, episode), student_rng(episode)).metrics
            except (AgentError, InputError, OverflowError) as error:
                play.errors.append(str(error)[:MAX_ERROR_LENGTH] + hint)
                play.trace.append(None)
            else:
                play.trace.append(metrics["regret"] or 0.0)
                # A target that is only approached in the limit is missed a little by every agent.
                if (violation := metrics["violation"]) and not base_of(env).batch.asymptotic_constraints:
                    play.violations.append(violation)
                else:
                    play.regrets.append(metrics["regret"] or 0.0)
        return play
