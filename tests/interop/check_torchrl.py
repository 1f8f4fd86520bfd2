"""Run by ``make test-interop``, which installs TorchRL."""

import numpy as np
import pytest
from tensordict.nn import TensorDictModule
from torchrl.envs import GymEnv, GymWrapper, check_env_specs, default_info_dict_reader

from fair_envs.wrappers import RecordRegret
from tests.contract.cases import DEFAULTS


class InfoAsArrays(default_info_dict_reader):
    """TorchRL's own reader takes no Python numbers."""

    def __call__(self, info, step):
        return super().__call__({key: np.asarray(value) for key, value in info.items()}, step)


@pytest.mark.parametrize("case", DEFAULTS, ids=str)
def test_a_rollout_is_the_episode_that_gymnasium_gives(case):
    env = GymEnv(case.env_id, categorical_action_encoding=True, **case.settings)
    check_env_specs(env)
    env.set_seed(3)
    rollout = env.rollout(1000)
    assert rollout["next", "terminated"][-1]

    plain = GymWrapper(RecordRegret(case.make(), every_step=True), categorical_action_encoding=True)
    plain.set_info_dict_reader(InfoAsArrays())
    plain.set_seed(3)
    actions = iter(rollout["action"])
    again = plain.rollout(1000, TensorDictModule(lambda: next(actions), [], ["action"]))
    assert (again["next", "observation"] == rollout["next", "observation"]).all()
    figures = plain._env.metrics
    assert (again["next", "reward"] == rollout["next", "reward"]).all()
    totals = [again["next", key].sum().item() for key in ("regret", "cost")]
    np.testing.assert_allclose(totals, [figures["regret"], figures["violation"]], rtol=1e-4, atol=1e-4)
