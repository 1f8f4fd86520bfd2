import tracemalloc

import pandas as pd
import pytest

from fair_envs import InputError, make_task
from fair_envs.wrappers import RecordRegret


def test_the_log_gains_a_row_for_each_episode_and_keeps_the_old_ones(tmp_path):
    regrets = []
    for seed in range(3):
        env = RecordRegret(make_task("secretary/total", n=5, k=1), tmp_path / "log.csv")
        env.reset(seed=seed)
        _, ratio, _, _, info = env.step(1)
        assert info["regret"] == pytest.approx(1 - ratio)
        regrets.append(info["regret"])
        env.close()
    log = pd.read_csv(tmp_path / "log.csv")
    assert log["regret"].tolist() == pytest.approx(regrets)
    assert set(log["format"]) == {1}


def logged(path):
    return RecordRegret(make_task("secretary/total", n=5, k=1), path)


def play(env, seed):
    env.reset(seed=seed)
    env.step(1)


def test_a_log_that_was_moved_away_starts_again_with_its_header(tmp_path):
    env = logged(tmp_path / "log.csv")
    play(env, 1)
    (tmp_path / "log.csv").rename(tmp_path / "old.csv")
    play(env, 2)
    assert [pd.read_csv(tmp_path / name)["seed"].tolist() for name in ("old.csv", "log.csv")] == [[1], [2]]


def test_a_long_log_is_not_read(tmp_path):
    play(logged(tmp_path / "log.csv"), 0)
    with (tmp_path / "log.csv").open("ab") as file:
        file.truncate(50_000_000)
    tracemalloc.start()
    logged(tmp_path / "log.csv")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5_000_000


def test_a_log_as_a_spreadsheet_saves_it_goes_on_and_another_file_is_left_alone(tmp_path):
    path = tmp_path / "log.csv"
    play(logged(path), 1)
    path.write_bytes(path.read_text().strip().replace("\n", "\r\n").encode("utf-8-sig"))
    play(logged(path), 2)
    assert pd.read_csv(path)["seed"].tolist() == [1, 2]
    path.write_text("my notes")
    with pytest.raises(InputError, match="not a RecordRegret log"):
        logged(path)
    assert path.read_text() == "my notes"
