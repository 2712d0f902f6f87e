"""Marks go to the right student, in a file that their gradebook takes."""

import csv
from pathlib import Path

import pytest
from handins import RIGHT, WRONG, WRONG_LINE, column, under

from autograd.cli.main import main

RUBRIC = ["--require", "tanh:2,backward:2"]  # so WRONG, with its wrong derivative, earns 3 of 4
CANVAS_LIST = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Week 3 (8),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,5.00,20.00,(read only)
"A, Student",101,102,sa,X,5.00,,90
"A, Student",102,101,sa2,X,4.00,,80
"C, Student",103,s3,sc,X,,7.00,70
"D, Student",104,s4,sd,X,,,0
"E, Student",105,s5,se,X,,EX,0
"Student, Test",199,,f00,X,,,
"""
CANVAS = {
    "grades.csv": CANVAS_LIST,
    "hw/astudent_101_1_e.py": RIGHT,
    "hw/astudent_LATE_102_2_e.py": WRONG,
    "hw/cstudent_103_link.html": "",
    "hw/studenttest_199_9_e.py": RIGHT,
}
WITH_LIST = ["hw", *RUBRIC, "--students", "grades.csv", "--csv", "marks.csv"]


def written():
    return list(csv.reader(Path("marks.csv").read_text("utf-8-sig").splitlines()))


def by_id(row):
    return row["id"] or Path(row["path"]).name


def test_canvas_gets_its_own_columns_and_one_assignment(check):
    for _ in range(2):
        check(CANVAS, *WITH_LIST, "--assignment", "week 3", key=by_id)
    assert written() == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Week 3 (8)"],
        ["Points Possible", "", "", "", "", "20.00"],
        ["A, Student", "101", "102", "sa", "X", "20.0"],
        ["A, Student", "102", "101", "sa2", "X", "15.0"],
        ["C, Student", "103", "s3", "sc", "X", "7.00"],
        ["D, Student", "104", "s4", "sd", "X", "0.0"],
        ["E, Student", "105", "s5", "se", "X", "EX"],
    ]


@pytest.mark.parametrize("other", ["hw/dstudent_777_3_e.py", "hw/groupone_105_3_e.py"])
def test_nobody_gets_0_for_work_that_may_be_under_another_name(check, other):
    rows = check(CANVAS | {other: RIGHT}, *WITH_LIST, key=by_id)[1]
    assert (rows["104"]["status"], rows["104"]["score"]) == ("missing", None)
    assert written()[0][-1] == "stepgrad" and written()[5][-1] == ""


def test_moodles_worksheet_gets_grades_and_tells_who_was_late(check):
    worksheet = """Identifier,"Full name","Email address",Status,Grade,"Maximum Grade",\
"Last modified (grade)"
"Participant 11","Student A",a@example.org,"Submitted for grading - 2 hours late",,"8,00",-
"Participant 12","Student A",b@example.org,"Submitted for grading",1,"8,00","Monday, 2 March 2026"
"Participant 13","Student C",c@example.org,"No submission - 3 days overdue",,"8,00",-
"Participant 14","Student D",d@example.org,"Submitted for grading",,"8,00",-
"""
    files = {
        "grades.csv": worksheet,
        "hw/Student A_11_assignsubmission_file/e.py": WRONG,
        "hw/Team 1-Student A_12_assignsubmission_file/e.py": RIGHT,
    }
    check(files, *WITH_LIST, key=by_id)
    assert [[*row[:3], row[-1]] for row in written()] == [
        ["Identifier", "Grade", "Last modified (grade)", "late"],
        ["Participant 11", "6.0", "", "yes"],
        ["Participant 12", "8.0", "Monday, 2 March 2026", "no"],
        ["Participant 13", "0.0", "", ""],
        ["Participant 14", "", "", ""],  # their work was not in the download
    ]


def test_plain_files_are_matched_by_name_or_id(check):
    students = "Name;ID\nZoë Aa;1001\nStudent B;1002\nStudent C;1003\nStudent D;1004\nHw;3"
    files = {"hw3_aa_zoe.py": RIGHT, "1002/e.py": WRONG, "Student C.pdf": ""}
    files = under("hw", files) | {"grades.csv": students}
    rows = check(files, *WITH_LIST, "--points", "10", key=by_id)[1]
    assert column(rows, "status", "score") == {
        "1001": ("right", 10),
        "1002": ("faulty", 7.5),
        "1003": ("unreadable", None),
        "1004": ("missing", 0),
        "3": ("missing", 0),
    }
    assert " ".join(written()[0]) == "path class status score faults notes name id email late"


def test_work_that_fits_two_students_goes_to_neither(put, capsys):
    put({"grades.csv": "Student A\nStudent A\n", "hw/astudent_101_1_e.py": RIGHT})
    assert main(["check", *WITH_LIST]) == 1
    assert [row[2:4] for row in written()[1:]] == [["missing", ""]] * 2 + [["right", "1.0"]]
    assert "1 submission could not be matched" in capsys.readouterr().out


def test_a_name_that_is_part_of_a_longer_one_does_not_take_its_work(check):
    files = {"grades.csv": "Aa Cc\nAa Bb Cc Dd\n", "hw/Aa Cc Dd.py": RIGHT}
    rows = check(files, *WITH_LIST, key=lambda row: row["name"])[1]
    assert column(rows, "score") == {"Aa Cc": None, "Aa Bb Cc Dd": None, None: 1}


def test_fewer_points_leave_the_assignment_and_an_excused_student_alone(put, capsys):
    put(CANVAS)
    main(["check", *WITH_LIST, "--assignment", "week3", "--points", "4", "--feedback", "out"])
    assert [row[-1] for row in written()[1:4]] == ["20.00", "4.0", "3.0"]
    assert "--points is 4, but your gradebook has 20" in capsys.readouterr().out
    assert "EX stays" in Path("out/E_Student_105.txt").read_text("utf-8")


def test_each_student_gets_their_own_report_and_a_second_run_replaces_it(check):
    files = under("hw", {"a b.py": WRONG, "A-B.py": RIGHT})
    for points in ("4", "8"):
        rows = check(files, "hw", *RUBRIC, "--points", points, "--feedback", "hw/reports")[1]
    assert len(rows) == 2
    right, wrong = (path.read_text("utf-8") for path in sorted(Path("hw/reports").iterdir()))
    assert "Score: 8 out of 8." in right and "a b.py" not in right
    assert f"a b.py:{WRONG_LINE}" in wrong and "Score: 6 out of 8. Points lost: tanh 2." in wrong


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--feedback hw", "more than feedback"),
        ("--feedback grades.csv", "more than feedback"),
        ("--students grades.csv --csv grades.csv", "one of the inputs"),
        ("--students grades.csv --assignment Week", "Week 3 (8)"),
        ("--students grades.csv --assignment Quiz --points 6", "has 5 for this assignment"),
        ("--students grades.csv --gradescope r.json", "one student's work"),
        ("--students nothing.csv", "no file nothing.csv"),
        ("--assignment Quiz", "--students"),
        ("--csv marks.xlsx", "name it marks.csv"),
        ("--names 1", "--students"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(put, capsys, words, cause):
    put(CANVAS)
    assert main(["check", "hw", *words.split()]) == 2
    assert cause in capsys.readouterr().err
    assert {p.as_posix(): p.read_text() for p in Path().rglob("*") if p.is_file()} == CANVAS
