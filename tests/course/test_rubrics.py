import pytest

from fair_envs import InputError
from fair_envs.course.rubric import read_rubric

PART = """
[[part]]
name = "A"
task = "secretary/total"
episodes = 2
ladder = [{ baseline = "first-k", marks = 10 }, { baseline = "pace", marks = 100 }]
"""


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[limits]\nsecond = 1" + PART, "'second'.*'seconds'"),
        ("[limits]\nseconds = 0" + PART, "seconds must be"),
        ("[penalties]\nbroken_constraint = 101" + PART, "broken_constraint must be"),
        ("limits = 3" + PART, "a table.*limits"),
        ("format = 3", "Upgrade"),
        ("assignment = 'game'", "for the assignment 'game'"),
        (PART.replace("[[part]]", "[part]"), "double brackets"),
        (PART.replace("episodes = 2", ""), "'episodes' is missing"),
        (PART.replace("episodes = 2", "episodes = 0"), "episodes must be"),
        (PART.replace("total", "totl"), "'total'"),
        (PART.replace('"pace"', '"mine.py"'), "baseline 'mine.py'"),
        (PART.replace("marks = 100", "marks = 10"), "each with different marks"),
        (PART.replace("marks = 100", "marks = 'all'"), "a number.*marks"),
    ],
)
def test_a_faulty_rubric_is_explained(tmp_path, text, words):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=rf"r\.toml.*{words}"):
        read_rubric("secretary", tmp_path / "r.toml")


def test_a_partial_rubric_is_completed_from_its_own_format(tmp_path):
    (tmp_path / "r.toml").write_text("[limits]\nseconds = 5")
    with pytest.warns(UserWarning, match="format = 2"):
        old = read_rubric("game", tmp_path / "r.toml")
    assert (old.limits.seconds, old.limits.memory_mb) == (5, 1000)
    assert [(part.task, part.episodes) for part in old.parts] == [("game/forecasting", 16)]
    (tmp_path / "r.toml").write_text("format = 2\n[limits]\nseconds = 5")
    assert read_rubric("game", tmp_path / "r.toml").parts == read_rubric("game").parts
