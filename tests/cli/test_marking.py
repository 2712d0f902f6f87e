import csv
import json
import textwrap
from pathlib import Path

import pytest
from handins import WRONG, WRONG_LINE
from styles import FORWARD_ONLY, LECTURE, PAIRS, edited, line_of, notebook

from autograd.cli.main import main

CLUTTER = """
import not_installed, os
name = input("Your name? ")
open("litter.txt", "w")
while True:
    pass
"""


def test_a_folder_has_a_row_for_each_file_or_subfolder(check):
    head, body = LECTURE.split("class Value:")
    files = {
        "right.py": CLUTTER + LECTURE + CLUTTER,
        "windows.py": "\ufeff" + LECTURE.replace("\n", "\r\n"),
        "random.py": PAIRS,
        "=1+1.py": WRONG,
        "started.py": FORWARD_ONLY,
        "empty.py": "",
        "typo.py": edited(LECTURE, "def tanh(self):", "def tanh(self)"),
        "damaged.ipynb": "{",
        "loops.py": edited(LECTURE, "self.grad = 1.0", "while True: pass"),
        "exits.py": edited(LECTURE, "self.grad = 1.0", "import os; os._exit(3)"),
        "package/autograd/__init__.py": "from .engine import *",
        "package/autograd/helpers.py": head + CLUTTER,
        "package/autograd/engine.py": f"from .helpers import *\nclass Value:{body}",
        "package/train.py": CLUTTER,
        "essay/answers.txt": "",
        "README.md": "",
        ".ipynb_checkpoints/old.py": WRONG,
    }
    files = {f"class/{name}": text for name, text in files.items()}
    status, rows = check(files, "class", "--timeout", "3", "--csv", "m.csv")
    assert status == 1
    assert {name: row["status"] for name, row in rows.items()} == {
        **dict.fromkeys(["right.py", "windows.py", "random.py", "package"], "right"),
        **dict.fromkeys(["empty.py", "typo.py", "damaged.ipynb", "essay"], "unreadable"),
        **dict.fromkeys(["loops.py", "exits.py"], "unreadable"),
        "=1+1.py": "faulty",
        "started.py": "incomplete",
    }
    (fault,) = rows["=1+1.py"]["faults"]
    assert (fault["op"], Path(fault["file"]).name, fault["line"]) == ("tanh", "=1+1.py", WRONG_LINE)
    assert f"typo.py:{line_of('def tanh', LECTURE)}" in rows["typo.py"]["notes"][0]
    assert f"loops.py:{line_of('self.grad = 1.0', LECTURE)}" in rows["loops.py"]["notes"][0]
    assert len(list(csv.reader(Path("m.csv").read_text("utf-8-sig").splitlines()))) == 13
    assert (
        sorted(p.name for p in Path().rglob("*") if p.name in ("litter.txt", "__pycache__")) == []
    )


def test_a_notebooks_last_definition_is_taken_with_what_it_needs(check):
    patch = "def relu(self):\n    return self * float(self.data > LIMIT)\nValue.relu = relu"
    cells = [
        "%matplotlib inline\n!pip install graphviz\nimport math, not_installed\nLIMIT = 0",
        FORWARD_ONLY,
        "this is not Python",
        "%%time\n" + WRONG.replace("import math", ""),
        patch,
        "math = Value(2.0)\nfor i in range(10**12): pass",
    ]
    _, rows = check({"hw.ipynb": notebook(cells)}, "hw.ipynb", "--require", "relu")
    (fault,) = rows["hw.ipynb"]["faults"]
    assert (Path(fault["file"]).name, fault["cell"], fault["line"]) == (
        "hw.ipynb",
        5,
        WRONG_LINE + 1,
    )
    assert rows["hw.ipynb"]["notes"] == []


def test_the_class_can_be_chosen_and_all_right_exits_with_0(check):
    files = {"two.py": PAIRS.replace("Value", "Var") + WRONG}
    assert check(files, "two.py")[1]["two.py"]["class"] == "Value"
    status, rows = check(files, "--class", "Var", "two.py")
    assert (status, rows["two.py"]["score"]) == (0, 1)
    assert "no class named Nope" in check(files, "two.py", "--class=Nope")[1]["two.py"]["notes"][0]


def test_an_author_who_sets_the_roots_gradient_by_hand_is_not_told_to(check):
    unseeded = edited(LECTURE, "        self.grad = 1.0\n", "")
    files = {"a.py": unseeded, "b.py": f"{unseeded}\ny = Value(2) * 3\ny.grad = 1\ny.backward()"}
    rows = check(files, "a.py", "b.py")[1]
    assert [row["status"] for row in rows.values()] == ["faulty", "right"]


def test_a_library_that_is_missing_here_is_not_the_students_fault(check):
    source = edited(
        LECTURE, "import math", "import math, not_installed", "math.tanh", "not_installed.tanh"
    )
    row = check({"a.py": source}, "a.py")[1]["a.py"]
    assert (row["status"], row["faults"]) == ("unreadable", [])
    assert "not_installed" in row["notes"][0]


def test_a_spreadsheet_gets_text_and_gradescope_gets_scores_that_add_up(check):
    _, rows = check({"=1+1.py": WRONG}, "=1+1.py", "--csv", "m.csv", "--gradescope", "out/r.json")
    (row,) = csv.DictReader(Path("m.csv").read_text("utf-8-sig").splitlines())
    assert (row["path"], row["status"]) == ("'=1+1.py", "faulty")
    results = json.loads(Path("out/r.json").read_bytes())
    expected = (7 + 0.5 + 4) / (8 + 4)  # seven operations, half of tanh, and backward()
    assert results["score"] == rows["=1+1.py"]["score"] == pytest.approx(expected, abs=1e-3)
    assert sum(test["score"] for test in results["tests"]) == pytest.approx(expected, abs=1e-5)
    assert [test["name"] for test in results["tests"] if test["status"] == "failed"] == ["tanh"]


@pytest.mark.parametrize("path", ["nothing.py", "notes.txt", "folder"])
def test_a_wrong_path_is_a_mistake_in_the_command(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").touch()
    Path("folder").mkdir()
    assert main(["check", path]) == 2
    assert path in capsys.readouterr().err


def test_settings_and_tables_above_the_class_have_the_values_that_python_gives_them(check):
    above = "import math\nDEBUG = False\nif DEBUG:\n    min = 2.0\nelse:\n    min = 1.0\n"
    above += "F = {}\nF['tanh'] = math.tanh\n"
    source = above + edited(LECTURE, "math.tanh", "F['tanh']", "self.grad = 1.0", "self.grad = min")
    assert check({"a.py": source}, "a.py")[0] == 0


def test_a_class_inside_a_string_is_not_marked_even_if_the_file_has_a_syntax_error(check):
    source = f"!pip install graphviz  # it's needed\n{LECTURE}\n'''My first try:\n{WRONG}'''\n"
    assert check({"a.py": source}, "a.py")[0] == 0


def test_a_file_that_is_imported_by_two_names_has_one_class(check):
    engine = "import rules\n" + LECTURE.replace("out = Value(", "out = rules.node(")
    assert "rules.node(" in engine
    files = {
        "hw/__init__.py": "",
        "hw/engine.py": engine,
        "hw/rules.py": "import engine\ndef node(*given):\n    return engine.Value(*given)",
    }
    assert check(files, "hw/engine.py")[0] == 0


def test_a_script_is_marked_for_the_engine_that_it_imports_unless_it_has_its_own(check):
    files = {
        "train.py": "from nets import Neuron" + CLUTTER,
        "nets.py": "from grad.engine import Value\nclass Neuron: pass",
        "grad/engine.py": WRONG,
        "unused.py": LECTURE,
        "own.py": "import unused\n" + FORWARD_ONLY,
        "typo.py": "import unused\n" + edited(LECTURE, "def tanh(self):", "def tanh(self)"),
    }
    rows = check(files, "train.py", "own.py", "typo.py")[1]
    assert [row["status"] for row in rows.values()] == ["faulty", "incomplete", "unreadable"]
    (fault,) = rows["train.py"]["faults"]
    assert (Path(fault["file"]).name, fault["line"]) == ("engine.py", WRONG_LINE)
    assert "train.py imports" in rows["train.py"]["notes"][0]


def test_an_engine_is_found_through_a_notebooks_magics_and_nothing_is_written(check):
    helper = "%%writefile tools/helpers.py\nimport math\ndef tanh(x):\n    return math.tanh(x)"
    uses_helper = edited(
        WRONG, "import math", "import math, tools.helpers as h", "math.tanh", "h.tanh"
    )
    notebooks = {
        "indented": ["\n\n" + textwrap.indent(WRONG, "  ")],
        "captured": ["%%capture\n%%time\n" + WRONG],
        "continued": ["!echo a \\\n  b\n" + WRONG],
        "written": [helper, "\n%%writefile engine.py\n" + uses_helper, "import engine"],
        "run": ["%run ../beside.py"],
    }
    files = {f"class/{name}.ipynb": notebook(cells) for name, cells in notebooks.items()}
    rows = check(files | {"beside.py": "\n\n" + WRONG}, "class")[1]
    found = {name: [(f["op"], f["line"]) for f in row["faults"]] for name, row in rows.items()}
    assert found == {f"{name}.ipynb": [("tanh", WRONG_LINE + 2)] for name in notebooks}
    assert sorted(Path("class").rglob("*")) == sorted(map(Path, files))
