"""The static site: one page, its pictures, and the tables for a paper."""

from collections.abc import Sequence
from pathlib import Path

from fair_envs import __version__
from fair_envs.core.errors import InputError
from fair_envs.core.pages import page_template
from fair_envs.core.scores import with_interval
from fair_envs.leaderboard import tables
from fair_envs.leaderboard.board import Board
from fair_envs.leaderboard.charts import look_of, write_charts

_GENERATOR = '<meta name="generator" content="fair-envs'


def write_site(boards: Sequence[Board], folder: Path) -> Path:
    """Returns the page. Only a page that this wrote is replaced."""
    page = folder / "index.html"
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    if page.exists() and _GENERATOR.encode() not in page.read_bytes():
        raise InputError(f"{page} exists, and is not a leaderboard. Give --out another folder.")
    template = page_template(__package__, "index.html", {"interval": with_interval, "bounds": tables.with_bounds})
    html = template.render(boards=boards, version=__version__, look_of=look_of)
    (folder / "charts").mkdir(parents=True, exist_ok=True)
    for suite, board in enumerate(boards):
        for task, table in enumerate(board.tables):
            write_charts(table, *(folder / "charts" / f"{suite}-{task}-{kind}.svg" for kind in ("curves", "trade-off")))
    texts = {page.name: html, "leaderboard.md": tables.markdown(boards), "leaderboard.tex": tables.latex(boards)}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", errors="backslashreplace")
    return page
