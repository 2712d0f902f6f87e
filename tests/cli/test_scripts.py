import json
import shutil
from pathlib import Path

import pytest

from autograd.cli.main import main

ENGINES = [
    "from autograd import Value",
    "from micrograd.engine import Value",
    "from learner import engine; Value = engine()",
]
TRAINING = """
w, x = Value(1.0), Value(2.0)
for step in range(12):
    print("step", step)
    loss = w * w * x
    {clear}
    loss.backward()
    w.data -= {rate} * w.grad
"""


@pytest.fixture
def stepgrad(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parent.parent / "student.py", "learner.py")

    def run(command, source, *options):
        Path("train.py").write_text(source, encoding="utf-8")
        return main([command, "train.py", *options]), *capsys.readouterr()

    return run


@pytest.mark.parametrize("engine", ENGINES)
def test_the_nth_call_is_explained_by_name(stepgrad, engine):
    source = engine + TRAINING.format(clear="w.grad = 0", rate=0.125)
    status, out, err = stepgrad("explain", source, "--call", "3", "--json")
    report = json.loads(out)
    assert (status, report["value"], report["gradients"]) == (0, 0.125, {"w": 1, "x": 0.0625})
    assert "step 2" in err and "step 3" not in err


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("clear", "kinds"), [("w.grad = 0", []), ("pass", ["accumulated"])])
def test_a_missing_zero_grad_is_found_at_the_second_call(stepgrad, engine, clear, kinds):
    source = engine + TRAINING.format(clear=clear, rate=0.125)
    status, out, _ = stepgrad("diagnose", source, "--call", "2", "--json")
    assert [each["kind"] for each in json.loads(out)["findings"]] == kinds
    assert status == len(kinds)


@pytest.mark.parametrize("engine", ENGINES)
def test_on_nan_stops_at_the_first_overflow_and_names_its_line(stepgrad, engine):
    source = engine + TRAINING.format(clear="w.grad = 0", rate=1e50)
    status, out, err = stepgrad("diagnose", source, "--on-nan")
    assert (status, "call 5 of" in err) == (1, True)
    assert "problem (inf)" in out and "train.py:5  loss = w * w * x" in out


def test_a_failing_script_shows_its_own_traceback(stepgrad):
    status, _, err = stepgrad("debug", "def f():\n    raise ValueError('mine')\nf()")
    assert status == 2
    assert err.startswith("Traceback") and err.endswith("ValueError: mine\n")
    assert "runpy" not in err and "autograd" not in err


@pytest.mark.parametrize(
    ("source", "options", "said"),
    [
        ("def backward(x): pass\nbackward(1)", [], "never called backward()"),
        (f"{ENGINES[0]}\nValue(1).backward()", ["--call", "2"], "only 1 call"),
        ("import sys; sys.exit(' '.join(sys.argv[1:]))", ["--", "-n", "--json"], "-n --json"),
    ],
)
def test_a_script_that_does_not_get_there_is_told_so(stepgrad, source, options, said):
    status, _, err = stepgrad("draw", source, *options)
    assert status == 2
    assert said in err


def test_json_holds_numbers_that_are_not_finite_as_strings(capsys):
    assert main(["explain", "sqrt(x)", "x=0", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["gradients"] == {"x": "inf"}
