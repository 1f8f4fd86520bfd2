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
    from fair_envs.course.marks import Grade

#: Each job may take the rubric's whole memory limit.
MOST_DEFAULT_JOBS = 4


def print_grades(grades: Sequence["Grade"]) -> None:
    from fair_envs.course.marks import printable

    table = new_table("student")
    table.add_column("score", justify="right")
    table.add_column("flags")
    for grade in grades:
        table.add_row(printable(grade.student), f"{grade.score:.1f}", "; ".join(grade.flags))
    print_table(table)


def command(
    name: AssignmentName,
    place: Annotated[
        Path, typer.Argument(metavar="SUBMISSIONS", help="A folder or zip of STUDENT/agent.py or STUDENT.py.")
    ],
    out: Annotated[Path, typer.Option(metavar="GRADES.csv", help="The marks and the feedback.")],
    seed: Annotated[
        int | None, typer.Option(min=0, help="Keep it secret. The same seed gives the same marks. Default: a new one.")
    ] = None,
    rubric: Annotated[Path | None, typer.Option(metavar="FILE", help="Your edited rubric.toml.")] = None,
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help="The class list, to show who is missing.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Submissions at a time. Default: the cores, up to 4.")] = None,
) -> None:
    """Mark a class's submissions.

    Each runs in a process of its own, with limits on time and memory. That stops accidents and casual peeking.
    It is no security sandbox: a submission runs with your rights.
    """
    from joblib import cpu_count

    from fair_envs.course.check import PRACTICE_SEED
    from fair_envs.course.gradebook import check_gradebook_path, write_gradebook, write_results
    from fair_envs.course.grader import Grader
    from fair_envs.course.roster import against_roster, read_roster
    from fair_envs.course.rubric import read_rubric
    from fair_envs.course.submissions import open_submissions

    rules = read_rubric(name, rubric)
    people = None if roster is None else read_roster(roster)
    with open_submissions(place) as submissions, progress_bar() as progress:
        check_gradebook_path(out)
        if seed is None:
            seed = secrets.randbelow(10**15)
            say(f"Marking on a new seed. To get the same marks again, pass --seed {seed}")
        elif seed == PRACTICE_SEED:
            say(f"Seed {seed} is the one that students practise on. For real marks, choose a long number of your own.")
        bar = progress.add_task("marking", total=len(submissions))
        jobs = jobs or min(cpu_count(), MOST_DEFAULT_JOBS)
        grades = Grader(rules, seed).mark_all(submissions, jobs, partial(progress.advance, bar))
    everybody = grades if people is None else against_roster(grades, submissions, people)
    print_grades(everybody)
    write_gradebook(out, everybody)
    say(f"Wrote {out}, and for Gradescope {write_results(out, everybody[: len(grades)])}")
