import numpy as np
import pytest

import fair_envs
from baselines.uniform import Random
from fair_envs.core.registry import ENV_IDS, find_room
from fair_envs.evaluation import runner


@pytest.mark.parametrize("enforce", [False, True])
@pytest.mark.parametrize("problem", ENV_IDS)
def test_an_episodes_score_does_not_depend_on_its_batch(problem, enforce, monkeypatch):
    settings = {**find_room(problem).quick, "enforce": enforce and problem != "game"}
    reports = []
    for size in (1, 3, 256):
        monkeypatch.setattr(runner, "MAX_TOGETHER", size)
        reports.append(fair_envs.evaluate(problem, "random", 7, **settings))
    assert [report.sample.size for report in reports] == [1, 3, 7]
    assert reports[0].rows == reports[1].rows == reports[2].rows
    np.testing.assert_equal(reports[0].curves, reports[2].curves)


def test_a_subclass_that_overrides_act_has_it_called():
    class Never(Random):
        def act(self, observation, reward, info):
            return 0

    assert fair_envs.evaluate("secretary/total", Never, 3).summary()["filled"]["mean"] == 0
