import csv
import math
import re
from pathlib import Path

import pytest

from autograd.cli.main import main

NEURON = ["n = w*x + b; o = tanh(n)", "w=-3..3", "x=-2..2", "b=0.5"]


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, students="30"):
        assert main(["worksheet", *words, "--students", students, "-o", "out"]) == 0
        with open("out/answers.csv", encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return run


def floats(rows, *names):
    return [tuple(float(row[name]) for name in names) for row in rows]


def text_of(name):
    return Path(f"out/{name}.html").read_text(encoding="utf-8")


def test_thirty_different_sheets_have_the_right_answers(make):
    rows = make(*NEURON, "--seed", "1")
    assert " ".join(rows[0]) == "sheet name w x b value grad_w grad_x grad_b"
    assert [row["sheet"] for row in rows] == [str(n) for n in range(1, 31)]
    assert len(set(floats(rows, "w", "x"))) == 30
    for w, x, b, *answers in floats(rows, *list(rows[0])[2:]):
        slope = 1 / math.cosh(w * x + b) ** 2
        assert answers == pytest.approx([math.tanh(w * x + b), x * slope, w * slope, slope])
        assert (b, w % 0.5, x % 0.5) == (0.5, 0, 0) and abs(w) <= 3 and abs(x) <= 2
        assert slope >= 0.05


def test_the_seed_decides_the_sheets(make):
    first = make(*NEURON, "--seed", "1"), text_of("worksheets"), text_of("keys")
    assert (make(*NEURON, "--seed", "1"), text_of("worksheets"), text_of("keys")) == first
    assert make(*NEURON, "--seed", "2") != first[0]


def test_the_worksheets_differ_only_in_their_given_numbers_and_the_keys_hold_the_rest(make):
    rows = make(*NEURON)
    sheets = text_of("worksheets").split("<table")[1:]
    bare = {re.sub(r"Worksheet \d+|<mn>[−.\d]+</mn>|</table>.*", "", s, flags=re.S) for s in sheets}
    assert len(bare) == 1
    for row, sheet, key in zip(rows, sheets, text_of("keys").split("<table")[1:], strict=True):
        assert list(map(float, re.findall("<mn>(.*?)<", sheet.replace("−", "-")))) == [
            *floats([row], *"wxb")[0]
        ]
        assert (
            f"<mn>{float(row['grad_w']):.4g}</mn>" in key.replace("−", "-") and NEURON[0] in sheet
        )


@pytest.mark.parametrize(
    ("formula", "is_fair"),
    [
        ("relu(a*b + 1)", lambda a, b: a * b + 1 > 0),
        ("abs(a - b) * a", lambda a, b: a != b),
        ("max(a, b) * a + b", lambda a, b: a != b),
        ("log(a + b) / (a - 2)", lambda a, b: a + b > 0 and a != 2),
        ("1 / (1 + exp(-3*a*b))", lambda a, b: abs(3 * a * b) < 4.4),
        ("relu(0.1*a + 0.2*b - 0.3)", lambda a, b: a + 2 * b > 3.01),
    ],
)
def test_draws_are_fair(make, formula, is_fair):
    rows = make(formula, "a=-4..4", "b=-4..4", students="20")
    assert all(is_fair(*each) for each in floats(rows, "a", "b"))


@pytest.mark.parametrize(
    "typed", ["x = −3 .. 3", "x=3..-3", "x=-3…3", "x＝－３．．３", "x=-pi..pi"]
)
def test_a_range_as_people_type_it(make, typed):
    assert sorted(floats(make("x^2", typed, students="6"), "x")) == [*zip([-3, -2, -1, 1, 2, 3])]


def test_names_come_from_a_file_and_stay_text(make):
    lines = ["Name", " Zoë <b>Q</b> ", "", '"Lee, A",,', "=1+1", "权重", "权重"]
    Path("class.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    names = [row["name"] for row in make(*NEURON, students="class.txt")]
    assert names == ["Zoë <b>Q</b>", "Lee, A", "'=1+1", "权重", "权重"]
    assert "Zoë &lt;b&gt;Q&lt;/b&gt;" in text_of("worksheets")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["x^2", "x=1..2", "--students", "30"], "30 wanted, and 11 found"),
        (["relu(x*y)", "x=1..2", "y=-2..-1"], "a closed gate makes most answers 0"),
        (["o = tanh(x)", "x=5..9"], "o is saturated"),
        (["log(x)", "x=-2..-1"], "not finite"),
        (["x^2", "x=0...5"], "too many dots"),
        (["x^2", "x=1-3"], "a range or a subtraction"),
        (["x^2", "x=1:3"], "two dots"),
        (["x^2", "x=1..inf"], "finite"),
        (["x^2", "x=1..3", "y=1..3"], "does not use it"),
        (["value^2", "value=1..3"], "two columns called value"),
        (["x", "x=1..3"], "nothing to ask"),
        (["+".join(["x"] * 40), "x=1..3"], "too big for paper"),
        (["x^2", "x=1..3", "--students", "0"], "1 to 1,000 students"),
        (["x^2", "x=1..3", "--students", "9" * 30], "1 to 1,000 students"),
        (["x^2", "x=1..3", "--students", "thirty"], "no file thirty"),
        (["x^2", "x=1..3", "--students", "3", "--names", "1"], "needs --students FILE"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["worksheet", *words]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("worksheets").exists()


def test_other_commands_say_that_a_range_is_not_for_them(capsys):
    assert main(["explain", "x^2", "x=1..3"]) == 2
    assert "only `worksheet` takes a range" in capsys.readouterr().err


def test_an_id_tells_two_students_of_one_name_apart(make):
    Path("class.csv").write_text("Nr;Wer;Gruppe;Matrikelnummer\n1;Ann Lee;Mo;007\n2;Ann Lee;Di;008")
    rows = make(*NEURON, "--names", "Wer", students="class.csv")
    assert [(row["name"], row["id"]) for row in rows] == [("Ann Lee", "007"), ("Ann Lee", "008")]
    assert "Ann Lee (007)" in text_of("worksheets") and "Ann Lee (008)" in text_of("keys")


@pytest.mark.parametrize(
    ("words", "sizes"),
    [
        (["x^2", "x=1..3"], [1, 3, 4, 5, 6, 21]),  # whole numbers end at 3, and halves at 5
        (NEURON, [5, 8, 9, 30, 60]),
        (["a*b + c", "a=-9..9", "b=-9..9", "c=-9..9"], [2, 3, 300]),
    ],
)
def test_one_more_student_leaves_the_other_sheets_alone(make, words, sizes):
    runs = [make(*words, students=str(n)) for n in sizes]
    assert all(rows == runs[-1][: len(rows)] for rows in runs)
    assert len({tuple(row.values())[2:] for row in runs[-1]}) == sizes[-1]


def test_each_sheet_says_what_the_numbers_on_its_edges_are(make):
    make(*NEURON, students="3")
    assert text_of("worksheets").count("numbers on the edges are question numbers") == 3
