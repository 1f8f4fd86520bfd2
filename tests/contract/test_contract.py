import pytest

from fair_envs.biased.batch import BiasedBatch
from fair_envs.testing import check_problem, planned_checks
from tests.contract.cases import CASES


@pytest.mark.parametrize(
    ("check", "case"), planned_checks(CASES), ids=lambda each: getattr(each, "__name__", str(each))
)
def test_the_contract_holds(check, case):
    check(case)


def test_a_room_whose_costs_do_not_add_up_is_caught(monkeypatch):
    honest = BiasedBatch.metrics
    monkeypatch.setattr(BiasedBatch, "metrics", lambda batch, row: honest(batch, row) | {"violation": 1.0})
    with pytest.raises(AssertionError, match="breaks the contract: costs and rewards add up"):
        check_problem("biased")
