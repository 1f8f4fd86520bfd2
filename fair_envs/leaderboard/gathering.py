"""Gathering results files into one board for each suite. Results that cannot be compared are refused."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from fair_envs.bench.results import COLUMNS, Result, read_folders
from fair_envs.bench.suite import mislabelled, official_form, split_label
from fair_envs.bench.verify import ROUNDED_TOLERANCE, TOLERANCE, first_difference
from fair_envs.core.errors import InputError
from fair_envs.evaluation.official import OFFICIAL_SUITES
from fair_envs.leaderboard.board import Board
from fair_envs.leaderboard.standings import task_table

#: task -> agent -> result
Entries = dict[str, dict[str, Result]]


def read_boards(folders: Iterable[Path]) -> list[Board]:
    """Those with the reader's own agents come first, then the official ones, newest first."""
    results, unreadable = read_folders(folders)
    if unreadable:
        raise InputError("\n".join([*unreadable, "Run bench again, or move those files away."]))
    grouped: dict[str, dict[str, dict[Path, Result]]] = defaultdict(lambda: defaultdict(dict))
    for path, result in results.items():
        grouped[result.suite][result.task][path] = result
    suites = {label: {task: _by_agent(each) for task, each in tasks.items()} for label, tasks in grouped.items()}
    boards: dict[str, Board] = {}
    replays: dict[str, dict[int, Board]] = defaultdict(dict)
    for label, entries in suites.items():
        name, fresh_seed, quick = split_label(label)
        borrowed = _borrow(entries, suites.get(label.removesuffix("-quick"), {})) if quick else set()
        order = [task.name for task in suite.tasks] if (suite := official_form(label)) else sorted(entries)
        board = Board(label, [task_table([*entries[task].values()]) for task in order if task in entries], borrowed)
        if fresh_seed is not None and not quick and name in suites:
            replays[name][fresh_seed] = board
        else:
            boards[label] = board
    for name, fresh in replays.items():
        boards[name].check_against(fresh)

    def place(board: Board) -> tuple[bool, int, str]:
        return not board.own_agents, [*OFFICIAL_SUITES, board.suite].index(board.suite), board.suite

    return sorted(boards.values(), key=place)


def _by_agent(results: Mapping[Path, Result]) -> dict[str, Result]:
    first = next(iter(results))
    paths: dict[str, Path] = {}
    for path, result in results.items():
        if fault := mislabelled(result.suite, result.task, result.definition):
            raise InputError(f"{path} cannot be listed: {fault}.")
        if (result.definition, result.seeds) != (results[first].definition, results[first].seeds):
            raise InputError(
                f"{first} and {path} were played on different versions of {result.task}. Run bench again for both "
                "agents."
            )
        earlier = paths.setdefault(result.agent, path)
        old, new = ([run.rows for run in each.runs] for each in (results[earlier], result))
        if earlier != path and first_difference(old, new, "", ROUNDED_TOLERANCE if result.format > 1 else TOLERANCE):
            raise InputError(f"{earlier} and {path} give {result.agent!r} different scores on {result.task}. Keep one.")
    return {agent: results[path] for agent, path in paths.items()}


def _borrow(quick: Entries, full: Entries) -> set[str]:
    """A quick run plays each task's first episodes, so full results can join it, cut to those."""
    borrowed = set()
    for task, agents in quick.items():
        definition = next(iter(agents.values())).definition
        for agent, result in full.get(task, {}).items():
            cut = {**result.definition, "episodes": definition["episodes"], "audit": False}
            if agent not in agents and result.failure is None and cut == definition:
                runs = [replace(run, rows=run.rows[: definition["episodes"]], audit=None) for run in result.runs]
                agents[agent] = short = replace(result, definition=definition, runs=runs, curve={})
                short.metrics = {name: short.estimate(name) for name in COLUMNS}
                borrowed.add(agent)
    return borrowed
