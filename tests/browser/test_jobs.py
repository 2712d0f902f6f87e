"""The playground's Python, on this computer's interpreter."""

import json
import re
from pathlib import Path

import pytest

from autograd.browser.jobs import answer

ROOT = Path(__file__).parents[2]
SQUARE = "from autograd import Value\nw = Value(3.0)\nL = w * w\nL.backward()\n"


def formula(text, **values):
    return json.loads(answer(json.dumps({"job": "formula", "text": text, "values": values})))


def notes(result):
    return [(note["severity"], note["kind"], note["line"]) for note in result["notes"]]


def test_new_variables_get_values_and_old_ones_keep_theirs():
    result = formula("log(a) * b + pi", b="−1/4", gone="7")
    assert [(field["name"], field["text"]) for field in result["fields"]] == [
        ("a", "2"),
        ("b", "−1/4"),
    ]
    assert re.search(r'"leaves": ?\[2(\.0)?, ?-0.25\]', result["page"])


@pytest.mark.parametrize(
    ("text", "marked"), [("x +* y", "*"), ("tanhh(x)", "tanhh"), ("a = x\nb = a $ 2", "$")]
)
def test_a_mistake_has_its_place(text, marked):
    mistake = formula(text)["mistake"]
    assert text[mistake["start"] : mistake["end"]] == marked


@pytest.mark.parametrize("typed", ["", "abc", "1,5", "2 +"])
def test_a_field_that_is_no_number_gives_no_page(typed):
    result = formula("x * x", x=typed)
    assert result["fields"][0]["mistake"] and "page" not in result


def test_a_formula_that_is_too_long_is_refused():
    assert "10,000 characters" in formula("x+" * 6000 + "x")["refusal"]


def test_a_pass_and_its_page_need_no_numpy_and_no_ipython(job):
    result = job("program", SQUARE, after="assert not {'numpy', 'IPython'} & {*sys.modules}")
    assert result["notes"] == [] and "The gradient of L" in result["page"]


@pytest.mark.parametrize(
    ("text", "kind", "line"),
    [
        ("x = 1\ny = (2 +\n", "SyntaxError", 2),
        ("def f():\n    return 1 / 0\n\nf()", "ZeroDivisionError", 2),
        ("import json\n\njson.loads('{')", "JSONDecodeError", 3),
        ("    x = 1\n    print(y)", "NameError", 2),
        ("%matplotlib inline\n__import__('not_here')", "ModuleNotFoundError", 2),
        ("# %%\nx = 1\n\n# %%\n\nx.foo", "AttributeError", 6),
    ],
)
def test_an_error_has_the_editors_line(job, text, kind, line):
    assert notes(job("program", text)) == [("problem", kind, line)]


def test_a_second_pass_says_what_the_first_left_behind(job):
    which, left = job("program", SQUARE + "L.backward()")["notes"]
    assert "the last of 2" in which["message"]
    assert "w.grad is already 6" in left["message"] and left["line"] == 5


ONE_PASS = "from autograd import Value\n(Value(3.0) ** 2).backward()"


@pytest.mark.parametrize(
    ("file", "found"),
    [
        ("own_engine.py", []),
        ("moons.py", []),
        ("stuck.py", [("problem", "accumulated", 10)]),
    ],
)
def test_the_examples_do_what_their_titles_say(job, file, found):
    result = job("program", (ROOT / "playground/examples" / file).read_text())
    assert notes(result) == found and '"runs":' in result["page"]
    assert '"runs":' not in job("program", ONE_PASS)["page"]


def test_a_training_run_blames_the_line_that_overwrites(job):
    text = (ROOT / "playground/examples/own_engine.py").read_text()
    result = job("program", text.replace("other.grad += out.grad", "other.grad = out.grad"))
    assert notes(result) == [("problem", "engine", 17)]


def test_check_finds_both_faults_of_the_example(job):
    text = (ROOT / "playground/examples/faulty.py").read_text()
    faults = job("check", text)["report"]["faults"]
    assert [text.split("\n")[fault["line"] - 1].strip() for fault in faults] == [
        "self.grad = out.grad",
        "self.grad += (1 - self.data**2) * out.grad",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.py", b"\xef\xbb\xbfx = '\xc3\xa9'\r\n"), ("b.PY", b"# coding: latin-1\nx = '\xe9'\n")],
)
def test_a_file_is_read_as_python_reads_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    request = json.dumps({"job": "text_of", "file": str(tmp_path / name)})
    assert json.loads(answer(request))["text"].endswith("x = 'é'\n")


@pytest.mark.parametrize(
    ("text", "product"),
    [("wx + b", "w*x"), ("3xy", "x*y"), ("w1x1 + b", "w1*x1"), ("pq + p + q", "p*q")],
)
def test_letters_that_look_like_a_product_get_a_hint_and_a_page(text, product):
    result = formula(text)
    assert result["hint"].endswith(f"write {product}.") and result["page"]


@pytest.mark.parametrize("text", ["w*x + b", "lr * bias + acc", "x1 + w_x + w[0]", "wx = w*x; wx"])
def test_ordinary_names_get_no_hint(text):
    assert formula(text)["hint"] == ""


@pytest.mark.parametrize(
    ("text", "marked", "said"),
    [
        ("x + ½y", "½", "(1/2)"),
        ("1 + np.exp(x)", "np.exp", "write exp alone"),
        ("x * x # x > 0", "#", "no comments"),
    ],
)
def test_a_habit_from_elsewhere_is_told_what_to_write(text, marked, said):
    mistake = formula(text)["mistake"]
    assert text[mistake["start"] : mistake["end"]] == marked and said in mistake["message"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("class V:\n    def _init_(self, x): self.x = x\nV(1)", "two underscores"),
        ("class V:\n    def _init_(self): self.x = 1\nV().x", "two underscores"),
    ],
)
def test_a_newcomers_slip_gets_advice(job, text, said):
    (note,) = job("program", text)["notes"]
    assert said in note["message"]


@pytest.mark.parametrize(
    "body",
    ["L.backward()", "w.grad = 0\n    L.backward()\n    L.backward()\n    w.data -= 0.1 * w.grad"],
)
def test_a_loop_that_takes_one_loss_twice_is_told_so(job, body):
    start = "from autograd import Value\nw = Value(3.0)\nfor _ in range(2):\n    L = w * w\n    "
    assert "w.grad is already 6" in job("program", start + body)["notes"][-1]["message"]


def test_a_notebooks_magics_stay_in_sight(tmp_path):
    cells = [{"cell_type": "code", "source": each} for each in ("%who\nx = 1", "%%bash\nls")]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    text = json.loads(answer(json.dumps({"job": "text_of", "file": str(tmp_path / "a.ipynb")})))
    assert text["text"] == "# %%\n%who\nx = 1\n\n# %%\n%%bash\nls"


def test_the_library_can_be_imported_as_stepgrad(job):
    result = job("program", SQUARE.replace("autograd", "stepgrad"))
    assert result["notes"] == [] and "The gradient of L" in result["page"]


def test_a_typo_does_not_load_ipython(job):
    result = job("program", "x = 7 % 2\nif x\n", after="assert 'IPython' not in sys.modules")
    assert notes(result) == [("problem", "SyntaxError", 2)]


def test_a_cell_that_divides_by_zero_does_not_hide_a_later_pass(job):
    engine = "from micrograd.engine import Value\n"
    result = job("program", f"# %%\n{engine}Value(1.0) / Value(0.0)\n# %%\n{SQUARE}")
    assert notes(result) == [("problem", "ZeroDivisionError", 3)]
    assert "The gradient of L" in result["page"]


def test_check_says_that_init_is_misspelled(job):
    text = (ROOT / "playground/examples/faulty.py").read_text().replace("__init__", "_init_")
    assert "two underscores" in job("check", text)["report"]["remarks"][0]
