"""``fair-envs grade``"""

import secrets
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fair_envs.cli.assignment import AssignmentName
from fair_envs.cli.output import new_table, print_table, progress_bar, say

if TYPE_CHECKING:
    from fair_envs.course.gradebook import Entry

#: Each job may take the rubric's whole memory limit.
MOST_DEFAULT_JOBS = 4


def print_entries(entries: Sequence["Entry"]) -> None:
    from fair_envs.course.marks import printable

    table = new_table("student")
    table.add_column("score", justify="right")
    table.add_column("flags")
    for entry in entries:
        table.add_row(*(printable(entry.cells[column]) for column in ("student", "score", "flags")))
    print_table(table)


def command(
    name: AssignmentName,
    place: Annotated[
        Path,
        typer.Argument(metavar="SUBMISSIONS", help="A platform's download, or a folder or zip of STUDENT/agent.py."),
    ],
    out: Annotated[Path, typer.Option(metavar="GRADES.csv", help="The marks. What you typed there is kept.")],
    seed: Annotated[
        int | None, typer.Option(min=0, help="Keep it secret. The same seed gives the same marks. Default: a new one.")
    ] = None,
    rubric: Annotated[Path | None, typer.Option(metavar="FILE", help="Your edited rubric.toml.")] = None,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The class list, or a platform's gradebook to fill in.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Submissions at a time. Default: the cores, up to 4.")] = None,
    column: Annotated[str | None, typer.Option(metavar="TITLE", help="The gradebook's column to fill in.")] = None,
    points: Annotated[
        float | None, typer.Option(help="What the agent is worth in that column. written_answers are then added.")
    ] = None,
) -> None:
    """Mark a class's submissions.

    Each runs in a process of its own, with limits on time and memory. That stops accidents and casual peeking.
    It is no security sandbox: a submission runs with your rights.
    """
    from joblib import cpu_count

    from fair_envs.core.checks import positive
    from fair_envs.core.errors import InputError
    from fair_envs.course.check import PRACTICE_SEED
    from fair_envs.course.gradebook import merge, read_gradebook, write_gradebook
    from fair_envs.course.grader import Grader
    from fair_envs.course.gradescope import write_results
    from fair_envs.course.roster import against_roster, read_roster
    from fair_envs.course.rubric import read_rubric
    from fair_envs.course.submissions import open_submissions
    from fair_envs.course.upload import choose_column, write_upload

    rules = read_rubric(name, rubric)
    people = None if roster is None else read_roster(roster)
    target = None if people is None else choose_column(people, name, column)
    if target is None and (column is not None or points is not None):
        raise InputError("--column and --points need --roster to be a gradebook of Canvas, Moodle or Blackboard.")
    if points is not None:
        positive("--points", points)
    with open_submissions(place) as submissions, progress_bar() as progress:
        had_marks = bool(read_gradebook(out, name))
        if seed is None:
            seed = secrets.randbelow(10**15)
            say(f"Marking on a new seed. To get the same marks again, pass --seed {seed}")
            if had_marks:
                say(f"The marks in {out} were made on another seed, so those that are made again will move a little.")
        elif seed == PRACTICE_SEED:
            say(f"Seed {seed} is the one that students practise on. For real marks, choose a long number of your own.")
        bar = progress.add_task("marking", total=len(submissions))
        jobs = jobs or min(cpu_count(), MOST_DEFAULT_JOBS)
        grades = Grader(rules, seed).mark_all(submissions, jobs, partial(progress.advance, bar))
    everybody = grades if people is None else against_roster(grades, submissions, people)
    entries = merge(everybody, name, read_gradebook(out, name))  # read again: marking can take an hour
    print_entries(entries)
    if backup := write_gradebook(out, entries):
        say(f"The earlier {out.name} is kept as {backup}")
    say(f"Wrote {out}, and for Gradescope {write_results(out, everybody[: len(grades)])}")
    if people is not None and target is not None:
        say(write_upload(out, people, target, entries, points))
    elif people is not None:
        say(f"{people.path.name} is not as Canvas, Moodle or Blackboard exports it, so there is no file to upload.")
