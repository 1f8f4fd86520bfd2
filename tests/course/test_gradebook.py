import csv
from pathlib import Path

import pytest

CLASS = {"ada.py": 90, "=bo.py": 80, "007.py": 70}


def edit(changes, separator=",", encoding="utf-8-sig"):
    """As a spreadsheet would save it. Returns the file's bytes."""
    with open("marks.csv", encoding="utf-8-sig", newline="") as file:
        rows = [row | changes.get(row["student"], {}) for row in csv.DictReader(file)]
    for row in rows:
        row["student"] = row["student"].lstrip("0")
        row |= {key: row[key].replace(".", ",") for key in ("score", "computed_score") if separator == ";"}
    with open("marks.csv", "w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    return Path("marks.csv").read_bytes()


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "utf-8"), ("\t", "utf-16")])
def test_grading_again_keeps_what_the_teacher_typed(on_paper, separator, encoding):
    feedback = on_paper(CLASS)["ada"]["feedback"]
    changes = {
        "ada": {"written_answers": "-2", "feedback": f"{feedback}\nSee me, José.", "tutor": "Kim"},
        "'=bo": {"score": "85.5", "flags": "spoke to them"},
        "007": {"written_answers": "good"},
    }
    saved = edit(changes, separator, encoding)
    later = {"ada.py": 95, "=bo.py": 60, "007.py": 75, "late.py": 50}
    rows = on_paper(later)
    assert {name: row["score"] for name, row in rows.items()} == {
        "ada": "95.0",
        "'=bo": "85.5",
        "007": "75.0",
        "late": "50.0",
    }
    assert rows["ada"]["feedback"] == "Part: 95.0/100. Mean regret <1.\nSee me, José."
    assert (rows["ada"]["written_answers"], rows["ada"]["tutor"], rows["007"]["written_answers"]) == (
        "-2",
        "Kim",
        "good",
    )
    assert "is now 60.0; spoke to them" in rows["'=bo"]["flags"]
    assert Path("marks.backup-1.csv").read_bytes() == saved
    assert on_paper(later)["'=bo"]["flags"] == "score corrected by hand; spoke to them"
    on_paper(later)
    assert "backup" not in on_paper.said


def test_a_late_submission_marked_alone_joins_the_rest(on_paper):
    Path("roster.csv").write_text("name,username\nAda Lovelace,ada\nLee Late,lee\nNo Show,no\n")
    on_paper({"ada.py": 90, "stranger.py": 5}, "--roster=roster.csv")
    edit({"Lee Late": {"written_answers": "7"}})
    rows = on_paper({"lee.py": 50}, "--roster=roster.csv")
    assert [(row["student"], row["score"], row["written_answers"]) for row in on_paper.rows] == [
        ("lee", "50.0", "7"),
        ("ada", "90.0", ""),
        ("No Show", "0.0", ""),
        ("stranger", "5.0", ""),
    ]
    assert (rows["lee"]["flags"], rows["ada"]["flags"]) == ("", "kept from an earlier run")


def test_a_correction_never_passes_to_a_namesake(on_paper):
    first, second = (f"Ann Smith_{number}_assignsubmission_file_/agent.py" for number in (2, 1))
    on_paper({first: 10})
    edit({"Ann Smith": {"score": "99"}})
    on_paper({second: 20})
    assert [(row["id"], row["score"]) for row in on_paper.rows] == [("moodle:1", "20.0"), ("moodle:2", "99")]
    on_paper({first: 10, second: 20})
    assert [(row["student"], row["score"]) for row in on_paper.rows] == [
        ("Ann Smith (1)", "20.0"),
        ("Ann Smith (2)", "99"),
    ]


def test_a_format_1_gradebook_keeps_its_corrections(on_paper):
    parts = "A: 36.5/40. Mean regret 1.\nB: 58.6/60. Mean regret 2."
    Path("marks.csv").write_text(
        f'student,score,feedback,written_answers,flags,format\nada,95.2,"{parts}",,errors,1\n'
        f'\'=bo,97,"{parts}\nNeat.",3,,1\n'
    )
    rows = on_paper(CLASS)
    assert (rows["ada"]["score"], rows["ada"]["flags"]) == ("90.0", "")
    assert (rows["'=bo"]["score"], rows["'=bo"]["written_answers"]) == ("97", "3")
    assert rows["'=bo"]["feedback"].splitlines()[1:] == ["Neat."]


def test_another_assignments_marks_are_not_carried_over(on_paper):
    on_paper(CLASS)
    saved = edit({"ada": {"score": "1"}})
    assert on_paper(CLASS, assignment="pricing")["ada"]["score"] == "90.0"
    assert Path("marks.backup-1.csv").read_bytes() == saved


def test_a_file_that_is_no_gradebook_is_left_alone(on_paper):
    Path("marks.csv").write_text("name,mark\nada,1\n")
    on_paper(CLASS, code=2)
    assert "is not a gradebook" in on_paper.said
    assert Path("marks.csv").read_text() == "name,mark\nada,1\n"


def test_a_row_of_sums_is_kept_and_a_later_format_is_refused(on_paper):
    on_paper(CLASS)
    with open("marks.csv", "a", encoding="utf-8") as file:
        file.write("Total,240,,,,6,,,240,\n")
    assert on_paper(CLASS)["Total"]["score"] == "240"
    edit({"ada": {"format": "3"}})
    on_paper(CLASS, code=2)
    assert "later format" in on_paper.said
