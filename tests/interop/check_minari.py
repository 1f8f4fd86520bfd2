"""Run by ``make test-interop``, which installs Minari."""

import minari
import numpy as np
import pytest

from fair_envs.wrappers import EnforceConstraints, RecordRegret
from tests.contract.cases import DEFAULTS, play


@pytest.mark.filterwarnings("ignore:`.*` is set to None")
@pytest.mark.parametrize("case", DEFAULTS, ids=str)
def test_a_dataset_holds_the_infos_and_its_env_replays_it(case, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = RecordRegret(EnforceConstraints(case.make()) if case.enforceable else case.make(), every_step=True)
    collector = minari.DataCollector(env, record_infos=True)
    regrets = [play(collector, seed)[-1][3]["regret"] for seed in range(2)]
    collector.create_dataset("fair/random-v0")

    dataset = minari.load_dataset("fair/random-v0")
    assert [episode.infos["regret"][-1] for episode in dataset] == regrets
    replayed = play(dataset.recover_environment(), 1)
    np.testing.assert_array_equal([step[0] for step in replayed], dataset[1].observations)
