"""The playground's Python, on this computer's interpreter."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from autograd.playground.jobs import answer

ROOT = Path(__file__).parents[2]
SQUARE = "from autograd import Value\nw = Value(3.0)\nL = w * w\nL.backward()\n"


def formula(text, **values):
    return json.loads(answer(json.dumps({"job": "formula", "text": text, "values": values})))


@pytest.fixture
def job(tmp_path):
    """In a process of its own, as each has a worker of its own."""

    def run(name, text, after=""):
        code = (
            f"import sys; sys.path.insert(0, {str(ROOT)!r})\n"
            "from autograd.playground.jobs import answer\n"
            f"open('answer', 'w').write(answer(sys.stdin.read()))\n{after}"
        )
        request = json.dumps({"job": name, "text": text})
        subprocess.run(
            [sys.executable, "-c", code], input=request, text=True, cwd=tmp_path, check=True
        )
        return json.loads((tmp_path / "answer").read_text())

    return run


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


def test_a_pass_and_its_page_need_no_numpy(job):
    result = job("program", SQUARE, after="assert 'numpy' not in sys.modules")
    assert result["notes"] == [] and "The gradient of L" in result["page"]


@pytest.mark.parametrize(
    ("text", "kind", "line"),
    [
        ("x = 1\ny = (2 +\n", "SyntaxError", 2),
        ("def f():\n    return 1 / 0\n\nf()", "ZeroDivisionError", 2),
        ("import json\n\njson.loads('{')", "JSONDecodeError", 3),
        ("    x = 1\n    print(y)", "NameError", 2),
        ("%matplotlib inline\nimport not_here", "ModuleNotFoundError", 2),
        ("# %%\nx = 1\n\n# %%\n\nx.foo", "AttributeError", 6),
    ],
)
def test_an_error_has_the_editors_line(job, text, kind, line):
    assert notes(job("program", text)) == [("problem", kind, line)]


def test_a_notebook_goes_on_after_a_cell_fails(job):
    result = job("program", f"# %%\nimport not_here\n# %%\n{SQUARE}")
    assert notes(result) == [("problem", "ModuleNotFoundError", 2)] and result["page"]


def test_plotting_does_not_stop_a_program(job):
    text = "import matplotlib.pyplot as plt\nfig, ax = plt.subplots()\nax.plot([1])\n" + SQUARE
    assert job("program", text)["page"]


def test_a_second_pass_says_what_the_first_left_behind(job):
    which, left = job("program", SQUARE + "L.backward()")["notes"]
    assert "the last of 2" in which["message"]
    assert "w.grad is already 6" in left["message"] and left["line"] == 5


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
    assert notes(result) == found and '"training"' in result["page"]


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
