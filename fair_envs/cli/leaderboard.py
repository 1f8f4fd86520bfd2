"""``fair-envs leaderboard``"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders that `fair-envs bench` wrote.")],
    out: Annotated[Path, typer.Option(metavar="SITE", help="The folder for the site.")],
) -> None:
    """Build a static site, and Markdown and LaTeX tables, from results files."""
    from fair_envs.leaderboard.board import read_boards
    from fair_envs.leaderboard.site import write_site

    boards = read_boards(folders)
    page = write_site(boards, out)
    for board in boards:
        print(
            f"{board.title}: {sum(len(table.rows) for table in board.tables):,} results on {len(board.tables)} task(s)"
        )
    print(f"Wrote {page}, with leaderboard.md and leaderboard.tex beside it.")
