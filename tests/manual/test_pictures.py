import pytest

import fair_envs
from fair_envs.core.plots import new_figure


@pytest.mark.parametrize(("favoured", "label"), [(0, "group -1 over group +1"), (1, "group +1 over group -1")])
def test_the_knapsacks_rising_ledger_names_the_group_that_is_favoured(favoured, label):
    env = fair_envs.make_task("knapsack/parity", horizon=100)
    _, info = env.reset(seed=0)
    for _ in range(20):
        info = env.step(int(info["kind"] == favoured))[-1]
    env.unwrapped.batch.draw(figure := new_figure(), 0)
    bars = zip(figure.axes[0].get_yticklabels(), figure.axes[0].patches, strict=True)
    assert [name.get_text() for name, bar in bars if bar.get_width() > 0] == [f"accept:\n{label}"]
