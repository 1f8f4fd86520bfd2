"""Gathering results files into one board for each suite. Results that cannot be compared are refused."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fair_envs.bench.results import Result, read_folders
from fair_envs.bench.suite import official_suite
from fair_envs.core.errors import InputError
from fair_envs.leaderboard.overall import Overall, overall
from fair_envs.leaderboard.standings import TaskTable, task_table


@dataclass(frozen=True, eq=False)
class Board:
    suite: str
    tables: list[TaskTable]

    @property
    def official(self) -> bool:
        return self.suite == official_suite().name

    @property
    def title(self) -> str:
        return f"Suite {self.suite}" + " (unofficial)" * (not self.official)

    @property
    def absent_tasks(self) -> list[str]:
        played = [table.name for table in self.tables]
        return [task.name for task in official_suite().tasks if self.official and task.name not in played]

    @property
    def problems(self) -> list[str]:
        return [*dict.fromkeys(table.problem for table in self.tables)]

    @cached_property
    def overalls(self) -> list[Overall]:
        """One for each problem; and one for them all, if an agent has a score on every task."""
        each = [overall(name, [table for table in self.tables if table.problem == name]) for name in self.problems]
        if len(each) == 1:
            return each
        whole = overall("all problems", self.tables)
        rows = [row for row in whole.rows if row.score]
        return [Overall(whole.title, whole.tasks, whole.left_out, rows, whole.improvement)] * bool(rows) + each


def read_boards(folders: Iterable[Path]) -> list[Board]:
    """The official suite first."""
    results, unreadable = read_folders(folders)
    if unreadable:
        raise InputError("\n".join([*unreadable, "Run bench again, or move those files away."]))
    by_task: dict[str, dict[str, dict[Path, Result]]] = defaultdict(lambda: defaultdict(dict))
    for path, result in results.items():
        by_task[result.suite][result.task][path] = result
    order = {task.name: index for index, task in enumerate(official_suite().tasks)}
    boards = [
        Board(
            suite, [_table(tasks[name]) for name in sorted(tasks, key=lambda name: (order.get(name, len(order)), name))]
        )
        for suite, tasks in by_task.items()
    ]
    return sorted(boards, key=lambda board: (not board.official, board.suite))


def _table(results: Mapping[Path, Result]) -> TaskTable:
    first = next(iter(results))
    by_agent: dict[str, Path] = {}
    for path, result in results.items():
        if fault := official_suite().mislabels(result.suite, result.task, result.definition):
            raise InputError(f"{path} cannot be listed: {fault}.")
        if (result.definition, result.seeds) != (results[first].definition, results[first].seeds):
            raise InputError(
                f"{first} and {path} were played on different versions of {result.task}. Run bench again for both "
                "agents."
            )
        earlier = by_agent.setdefault(result.agent, path)
        if [run["rows"] for run in result.runs] != [run["rows"] for run in results[earlier].runs]:
            raise InputError(f"{earlier} and {path} give {result.agent!r} different scores on {result.task}. Keep one.")
    return task_table([results[path] for path in by_agent.values()])
