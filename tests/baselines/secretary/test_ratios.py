"""Reference figures from a separate implementation, whose standard errors are at most 0.005."""

import pytest

from fair_envs import evaluate

EPISODES = 400
#: total, group, interval
RATIOS = {
    "first-k": (0.201, 0.201, 0.201),
    "proxy-label": (0.380, 0.318, 0.030),
    "poset-label,constants=theory": (0.268, 0.218, 0.029),
    "poset-label": (0.467, 0.393, 0.441),
    "ada-threshold,constants=theory": (0.378, 0.504, 0.586),
    "ada-threshold,rule=minimal": (0.776, 0.729, 0.586),
    "ada-threshold": (0.776, 0.725, 0.719),
    "kleinberg": (0.727, 0.690, 0.713),
    "gap": (None, 0.566, None),
    "gap-cap": (None, 0.487, None),
    "pace": (0.887, 0.844, 0.808),
}
#: the ratio, and women's rate over men's
ADMISSIONS = {
    "first-k": (0.685, 0.99),
    "kleinberg": (0.644, 0.46),
    "gap": (0.514, 1.18),
    "poset-label": (0.681, 1.30),
    "ada-threshold": (0.829, 1.49),
    "pace": (0.874, 1.51),
}


def assert_near(estimate, expected):
    error = (estimate["high"] - estimate["mean"]) / 1.96
    assert abs(estimate["mean"] - expected) < 3.3 * (error**2 + 0.004**2) ** 0.5


@pytest.mark.parametrize(
    ("agent", "scenario", "ratio"),
    [
        # Each agent's last scenario is in the quick run.
        pytest.param(agent, scenario, ratio, marks=[pytest.mark.slow] * (scenario != "interval" and bool(row[-1])))
        for agent, row in RATIOS.items()
        for scenario, ratio in zip(("total", "group", "interval"), row, strict=True)
        if ratio
    ],
)
def test_ratios(agent, scenario, ratio):
    assert_near(evaluate(f"secretary/{scenario}", agent, EPISODES // 2).summary()["ratio"], ratio)


@pytest.mark.parametrize(
    "agent", [pytest.param(name, marks=[pytest.mark.slow] * (name != "pace")) for name in ADMISSIONS]
)
def test_admissions(agent):
    summary = evaluate("secretary/admissions", agent, EPISODES).summary()
    assert_near(summary["ratio"], ADMISSIONS[agent][0])
    assert summary["selection_rate/women"]["mean"] / summary["selection_rate/men"]["mean"] == pytest.approx(
        ADMISSIONS[agent][1], rel=0.13
    )
