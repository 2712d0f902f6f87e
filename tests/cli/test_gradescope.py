"""The recipe in gradescope/, run as Gradescope runs it.

setup.sh installs packages, so it runs only if STEPGRAD_RUN_SETUP is set.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from handins import RIGHT, TRAIN, WRONG, under, zipped

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(os.name != "posix", reason="the recipe is for Linux")


def run(script, root):
    subprocess.run(
        [ROOT / "gradescope" / script], env=os.environ | {"AUTOGRADER": str(root)}, check=True
    )


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("autograder")
    if os.environ.get("STEPGRAD_RUN_SETUP"):
        wheel = ["pip", "wheel", "-q", "--no-deps", "--wheel-dir", root / "source", ROOT]
        subprocess.run([sys.executable, "-m", *wheel], check=True)
        run("setup.sh", root)
    else:
        (root / "env").symlink_to(sys.prefix)
    return root


@pytest.mark.parametrize(
    ("files", "score", "said"),
    [
        ({"engine.py": RIGHT, "nn.py": TRAIN, "test_it.py": "import pytest"}, 10, "is right"),
        ({"hw.zip": zipped({"engine.py": WRONG})}, 9, "tanh (rule)"),
        ({"report.pdf": "%PDF"}, 0, "no .py or .ipynb file, only report.pdf"),
        ({"a.py": RIGHT, "b.py": WRONG}, 0, "a teacher has to look"),
        ({}, 0, "There is no file"),
    ],
)
def test_results_are_always_written_and_add_up(root, put, files, score, said):
    for folder in ("submission", "results"):
        shutil.rmtree(root / folder, ignore_errors=True)
        (root / folder).mkdir()
    put(under(root / "submission", files))
    run("run_autograder", root)
    results = json.loads((root / "results/results.json").read_bytes())
    assert results["score"] == score == sum(test["score"] for test in results["tests"])
    assert sum(test["max_score"] for test in results["tests"]) == 10
    assert said in results["output"]


def test_several_paths_are_one_students_and_an_absent_one_is_named(check):
    files = {"engine.py": RIGHT, "nn.py": TRAIN}
    (row,) = check(files, *files, "train.py", "--gradescope", "r.json")[1].values()
    assert (row["score"], row["notes"]) == (1, ["train.py is missing."])
