"""Writes the tutorials' notebooks from their pages. ``make docs`` runs it."""

import re
from pathlib import Path

from fair_envs.course.notebooks import notebook_of

TUTORIALS = Path(__file__).parents[1] / "tutorials"
PAGES = (TUTORIALS / "write-an-agent.md", TUTORIALS / "train-an-agent.md")


def notebook_for(page: Path) -> str:
    return notebook_of(re.sub(r" ?This page is also \[a notebook\]\S+", "", page.read_text(encoding="utf-8")))


if __name__ == "__main__":
    for page in PAGES:
        page.with_suffix(".ipynb").write_text(notebook_for(page), encoding="utf-8")
