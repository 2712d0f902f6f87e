"""`check`, `diagnose` and `watch` on programs whose backward pass is written by hand."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from by_hand_programs import FLAT, NO_LOSS, changed

from autograd.cli.main import main

WRONG, LINE = changed(FLAT, "A1**2", "Z1**2")
SHORT = WRONG.replace("10**6", "30").replace("0.5 * d", "0.01 * d")


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": each} for each in cells]})


@pytest.fixture
def run(put, capsys):
    def run(files, *arguments):
        put(files)
        status = main(list(arguments))
        return status, *capsys.readouterr()

    return run


def test_the_report_lists_the_programs_own_arrays_in_order(run):
    status, out, _ = run({"net.py": WRONG}, "check", "net.py")
    rows = [" ".join(line.split()) for line in out.splitlines()[3:9]]
    assert status == 1 and out.startswith("The backward pass in net.py has 1 fault.")
    assert rows == [
        "dZ2 is ∂L/∂Z2 right",
        "dW2 is ∂L/∂W2 right",
        "db2 is ∂L/∂b2 right",
        f"dZ1 should be ∂L/∂Z1 wrong, at line {LINE}",
        "dW1 should be ∂L/∂W1 needs dZ1",
        "db1 should be ∂L/∂b1 needs dZ1",
    ]
    assert "Examined: 4 arrays of weights" in out and "L is loss at line 12." in " ".join(
        out.split()
    )


def test_a_class_of_scripts_is_marked_as_one_of_engines_is(run):
    files = {"hw/ada.py": FLAT, "hw/bo.py": WRONG, "hw/cy.py": "print(1)"}
    run(files, "check", "hw", "--points", "8", "--csv", "marks.csv")
    rows = csv.DictReader(Path("marks.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(x["status"], x["score"]) for x in rows] == [
        ("right", "8.0"),
        ("faulty", "6.0"),
        ("unreadable", "0.0"),
    ]


def test_a_program_in_several_files_reads_its_data_and_changes_nothing(check):
    helpers = "def slope(a):\n    return a * (1 + a)\n"
    start = """import os, numpy as np
from helpers import slope
os.makedirs("out", exist_ok=True)
open("out/log.txt", "w").write("new")
with open("log.txt", "a") as log: log.write("more")
assert open("log.txt").read() == "oldmore"
np.save("weights.npy", np.ones(2))
X = np.loadtxt("data.txt")
"""
    program = changed(NO_LOSS, "def slope(a)", "def unused(a)", "X = ", "_ = ")[0]
    files = {"hw/train.py": start + program, "hw/helpers.py": helpers, "hw/log.txt": "old"}
    files |= {"hw/data.txt": "0 0 1\n0 1 1\n1 0 1\n1 1 1", "hw/weights.npy": "trained"}
    for path in ("hw/train.py", "hw"):
        (row,) = check(files, path)[1].values()
        assert [(Path(x["file"]).name, x["line"]) for x in row["faults"]] == [("helpers.py", 2)]
        assert {x.as_posix(): x.read_text() for x in Path("hw").rglob("*")} == files


def test_a_program_may_not_remove_a_file(check):
    (row,) = check(
        {"net.py": "import os\nos.remove('keep.txt')\n" + FLAT, "keep.txt": "x"}, "net.py"
    )[1].values()
    assert Path("keep.txt").exists() and row["score"] is None
    assert "check does not let a program change keep.txt" in row["notes"][0]


def test_each_training_in_a_notebook_is_judged(check):
    cells = (
        "%matplotlib inline\nimport not_installed",
        NO_LOSS,
        "print(undefined)",
        "%%time" + WRONG,
    )
    (row,) = check({"hw.ipynb": notebook(*cells)}, "hw.ipynb")[1].values()
    assert [(x["cell"], x["line"]) for x in row["faults"]] == [(4, LINE)]
    assert sum(note.startswith("Examined") for note in row["notes"]) == 2


def test_a_data_set_too_large_for_the_tape_is_no_obstacle(check):
    pieces = "rng.normal(size=(6, 3))", "rng.normal(size=(6000, 784)) / 28", "(6, 2)", "(6000, 2)"
    program = changed(WRONG, *pieces, "(3, 4)", "(784, 4)", "/ 6", "/ 6000")[0]
    (row,) = check({"net.py": program}, "net.py")[1].values()
    assert [(x["line"], x["mistake"]) for x in row["faults"]] == [(LINE, "slope")]


def test_a_table_of_pandas_may_hold_the_data(check):
    pytest.importorskip("pandas")
    pieces = "for step", "import pandas\nX, y = pandas.DataFrame(X), pandas.DataFrame(y)\nfor step"
    program = changed(FLAT, *pieces, "np.sum((A2 - y) ** 2)", "((A2 - y) ** 2).sum().sum()")[0]
    assert check({"net.py": program}, "net.py")[1]["net.py"]["status"] == "right"


CANNOT_TELL = {
    "PyTorch programs are not read": "import torch\nw = torch.ones(2)\n(w - 1).sum().backward()",
    "JAX programs are not read": "import jax\nw = 1.0\nw -= jax.grad(abs)(w)",
    "TensorFlow programs are not read": "import tensorflow as tf\ntf.GradientTape()",
    "no loss was found": "x, v = 1.0, 0.0\nfor _ in range(99):\n    x += 0.1 * (v + x * x)",
    "it rounds": changed(FLAT, "np.tanh(Z1)", "np.round(np.tanh(Z1), 2)")[0],
}


@pytest.mark.parametrize("words", CANNOT_TELL)
def test_all_three_commands_refuse_in_the_same_words(run, words):
    _, out, _ = run({"net.py": CANNOT_TELL[words]}, "check", "net.py", "--json")
    (row,) = json.loads(out)["submissions"]
    assert (row["status"], row["faults"]) == ("unreadable", []) and words in row["notes"][0]
    for command in ("diagnose", "watch"):
        assert run({}, command, "net.py") == (2, "", f"stepgrad: {row['notes'][0][:-1]}\n")


@pytest.mark.parametrize(
    ("program", "words"),
    [
        (changed(FLAT, "W2.T", "W2")[0], f"at line {LINE}, before its training could be checked"),
        (FLAT + "print 'done'", "syntax error at line 23"),
        ("import not_installed\n" + FLAT, "needs a library that cannot be imported here"),
        ("x = 1.5\nprint(x + 2)", "no weights that it updates by a gradient, and no pair"),
    ],
    ids=["crash", "syntax", "library", "nothing"],
)
def test_a_program_that_does_not_train_is_told_why(check, program, words):
    (row,) = check({"net.py": program}, "net.py")[1].values()
    assert row["status"] == "unreadable" and words in row["notes"][0]


def test_diagnose_gives_the_verdict(run):
    status, out, _ = run({"net.py": WRONG}, "diagnose", "net.py", "--json")
    assert (status, [(x["kind"], x["line"]) for x in json.loads(out)["findings"]]) == (
        1,
        [("backward", LINE)],
    )
    assert run({"net.py": FLAT}, "diagnose", "net.py")[0] == 0


def test_watch_adds_the_programs_own_losses(run):
    program = SHORT.replace("    dZ2 =", "    seen.append(loss)\n    dZ2 =")
    exec(program, names := {"seen": []})
    status, out, _ = run({"net.py": "seen = []" + program}, "watch", "net.py", "--json")
    assert status == 1 and np.array_equal(json.loads(out)["loss"], names["seen"])
    status, out, _ = run({"net.py": FLAT}, "watch", "net.py", "--steps", "50", "-o", "run.html")
    assert status == 0 and "is right" in out and "computed 50 times" in out
    assert 'id="losses"' in Path("run.html").read_text(encoding="utf-8")


def test_watch_says_so_if_there_is_no_loss(run):
    status, out, _ = run({"net.py": NO_LOSS}, "watch", "net.py", "-o", "run.html")
    assert status == 0 and "there is no curve" in out


def test_a_page_is_refused_for_a_pass_that_is_too_large(run):
    program = changed(FLAT, "(6, 3)", "(600, 300)", "(6, 2)", "(600, 2)", "(3, 4)", "(300, 4)")[0]
    _, out, _ = run({"net.py": program}, "check", "net.py", "-o", "page.html")
    assert "No page was written" in out and not Path("page.html").exists()
