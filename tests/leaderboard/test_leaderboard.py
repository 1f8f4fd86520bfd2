import re

import pytest

from fair_envs.cli import main
from tests.browser import browser, page  # noqa: F401

SUITE = """
format = 1
name = "tiny"
seed = 3
[[tasks]]
name = "hiring"
task = "secretary/group"
settings = { n = 40, k = 4, quotas = [3, 1] }
episodes = 60
audit = false
[[tasks]]
name = "selling"
task = "pricing/linear"
episodes = 10
"""
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    (folder / "suite.toml").write_text(SUITE)
    agents = ["random", "gap-cap", "first-k", "c2-lgd", "cautious-ls", "twin=cautious-ls", f"{MARKUP}=fixed-price"]
    bench = [
        "bench",
        "--suite",
        folder / "suite.toml",
        "--out",
        folder / "results",
        "--jobs=1",
        *(f"--agent={agent}" for agent in agents),
    ]
    for arguments in (bench, ["leaderboard", folder / "results", "--out", folder / "site"]):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        assert stopped.value.code == 0
    return folder / "site"


@pytest.fixture
def board(site, page):  # noqa: F811
    page.goto((site / "index.html").as_uri())
    yield page
    assert not page.faults


def shown(section):
    return [row.get_attribute("data-agent") for row in section.locator("tr[data-agent]:visible").all()]


def task(board, name):
    return board.locator("section.task", has=board.locator("h2, h3", has_text=name))


def test_ties_share_a_rank_and_breakers_are_set_apart(board):
    ranks = {
        row.get_attribute("data-agent"): row.locator("td, th").first.inner_text()
        for row in task(board, "selling").locator("tr[data-agent]").all()
    }
    assert ranks["twin"] == ranks["cautious-ls"] != ranks["c2-lgd"]
    assert "first-k" in shown(task(board, "hiring"))
    board.check("#ranked-only")
    assert "first-k" not in shown(task(board, "hiring"))
    assert "c2-lgd" in shown(task(board, "selling"))


def test_filtering(board):
    board.select_option("#problem", "pricing")
    assert not task(board, "hiring").is_visible()
    board.fill("#agent", "LGD")
    assert shown(task(board, "selling")) == ["c2-lgd"]


def test_sorting(board):
    board.check("#ranked-only")
    selling = task(board, "selling")
    header = selling.locator("thead th", has_text="regret").first
    header.click()
    assert set(shown(selling)[:2]) == {"cautious-ls", "twin"}
    header.click()
    assert set(shown(selling)[-2:]) == {"cautious-ls", "twin"}


def test_a_phone_does_not_scroll_sideways(board):
    board.set_viewport_size({"width": 375, "height": 700})
    assert board.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_name_stays_text(board, site):
    assert MARKUP in task(board, "selling").inner_text()
    assert board.locator("img[onerror]").count() == 0
    for table in (*site.glob("*.md"), *site.glob("*.tex")):
        assert "onerror" in table.read_text()
        assert not re.search(r"(?<!\\)<img", table.read_text())
