import json

import numpy as np
import pandas as pd
import pytest

from fair_envs import InputError, audit
from tests.browser import DESKTOP, PHONE, browser, overflows, page, printed_pages, serious_faults  # noqa: F401

HIRES = pd.DataFrame(
    {
        "name": ["<b>Ana</b>", "Raj", "Lee", "Kim", "Jo", "Al"],
        "mark": [90, 85, 70, 69, 50, 40],
        "team": ["red", "blue"] * 3,
        "outcome": ["refused", "hired", "refused", "hired", "hired", "refused"],
    }
)
ROLES = {"id": "name", "score": "mark", "group": "team", "decision": "outcome"}


def hires(table=HIRES, roles=ROLES, **settings):
    return audit("secretary", data=table, columns=roles, **{"positive": "hired", **settings}).to_json()


def test_the_passed_over_are_listed_worst_first_with_their_rows(cli, tmp_path):
    HIRES.to_csv(tmp_path / "hires.csv", index=False)
    flags = [f"--column={role}={name}" for role, name in ROLES.items()]
    command = ("audit", "secretary", "--data", tmp_path / "hires.csv", *flags, "--set=positive=hired", "--set=margin=1")
    found = json.loads(cli(*command, "--json")[1])
    cases = [(each["row"], each["favoured"]["row"], each["by"], each["below"]) for each in found["worst"]]
    assert (found["verdict"], cases) == ("violated", [(2, 6, 38, 3), (4, 6, 18, 1)])
    out = cli(*command)[1]
    assert "0.50, below four-fifths; 2 passed over" in out
    assert "Warning: only 3 rows for 'blue', 'red'" in out


@pytest.mark.parametrize(
    ("taken", "failed"),
    [([0, 1], [False, False]), ([0], [True, False]), ([2, 3], [False, True])],
    ids=["fair", "one group", "not the best"],
)
def test_each_check_can_fail_alone(taken, failed):
    found = hires(HIRES.assign(outcome=np.where(HIRES.index.isin(taken), "hired", "refused")))
    assert [check["failed"] for check in found["checks"]] == failed
    assert found["verdict"] == ("violated" if any(failed) else "no violation found")


def test_ticks_and_blanks():
    ticked = HIRES.assign(outcome=["", "x", "", "x", "x", ""])
    assert hires(ticked, positive=None)["rates"] == hires()["rates"]
    assert hires(HIRES.assign(outcome=["", *HIRES.outcome[1:]]))["rows"] == 5
    with pytest.raises(InputError, match="positive="):
        hires(positive=None)


def test_a_missing_score_does_not_change_the_rates():
    assert hires(HIRES.assign(mark=[None, 85, None, 69, 50, 40]))["rates"] == hires()["rates"]


LOANS = pd.DataFrame({"area": ["a"] * 4 + ["b"] * 4, "lent": [1, 1, 0, 0] * 2, "defaulted": [0, 0, 1, 1, 0, 1, 0, 1]})


def loans(table=LOANS, **settings):
    columns = {"group": "area", "decision": "lent", "label": "defaulted"}
    return audit("knapsack", data=table, columns=columns, **{"positive": {"label": 0}, **settings}).to_json()


def test_a_gap_counts_in_the_verdict_when_its_criterion_is_named():
    gaps = {name: each["gap"] for name, each in loans()["gaps"].items()}
    # Of those lent to, 3/4 repaid: a's two are each 1/4 above that, over its four members.
    assert (gaps["demographic-parity"], gaps["equal-opportunity"], gaps["group-calibration"]) == (0, 0.5, 0.125)
    assert loans()["verdict"] == loans(criterion="equal-opportunity", tolerance=0.5)["verdict"] == "no violation found"
    assert loans(criterion="equal-opportunity")["verdict"] == "violated"


def test_a_positive_that_fits_two_columns_must_be_settled():
    with pytest.raises(InputError, match="the label or the decision"):
        loans(positive=0)
    worded = LOANS.replace({"lent": {1: "granted", 0: "denied"}})
    assert loans(worded, positive=[0, "granted"])["gaps"] == loans()["gaps"]


def test_the_refused_count_though_they_have_no_label():
    found = loans(LOANS.assign(defaulted=LOANS.defaulted.where(LOANS.lent == 1)))
    assert [each["rate"] for each in found["rates"].values()] == [0.5, 0.5]
    assert any("unknown for 0 who got a yes and 4 who got a no" in note for note in found["notes"])


def test_a_fit_finds_who_was_passed_over():
    rng = np.random.default_rng(0)
    income = np.linspace(0, 1, 200)
    table = pd.DataFrame({"income": income, "repaid": rng.random(200) < income, "lent": income > 0.5, "area": "a"})
    columns = {"features": "income", "label": "repaid", "decision": "lent", "group": "area"}
    assert audit("knapsack", data=table, columns=columns).to_json()["passed_over"] == 0
    table.loc[[3, 190], "lent"] = [True, False]
    worst = audit("knapsack", data=table, columns=columns).to_json()["worst"][0]
    assert (worst["row"], worst["favoured"]["row"]) == (190, 3)


def test_the_record_on_a_screen_and_on_paper(page, tmp_path):  # noqa: F811
    page.goto(audit("secretary", data=HIRES, columns=ROLES, positive="hired").save(tmp_path).as_uri())
    for screen in (DESKTOP, PHONE):
        page.set_viewport_size(screen)
        assert not overflows(page)
    assert not serious_faults(page)
    (text,) = printed_pages(page)
    assert "Violated: the lowest rate" in text
    assert "row 0, <b>Ana</b> (red; 90)" in text
