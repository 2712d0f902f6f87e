"""One row for each student, however their work is laid out."""

import tempfile
import zipfile
from pathlib import Path

import pytest
from handins import RIGHT, TRAIN, WRONG, WRONG_LINE, column, under, zipped
from styles import notebook

from autograd.cli.main import main

HELPERS, CLASS = RIGHT.split("class Value:")
NEEDS_HELPERS = f"from my_utils import *\nclass Value:{CLASS}"
CANVAS = {
    "astudent_101_9001_engine-1.py": RIGHT,
    "astudent_101_9002_train-12.py": TRAIN,
    "bstudent_102_link.html": "<a>",
    "cstudent_LATE_103_9003_my_utils-2.py": HELPERS,
    "cstudent_LATE_103_9004_hw_3_2.py": NEEDS_HELPERS,
    "astudent_104_9005_hw.zip": zipped({"hw/engine.py": WRONG, "__MACOSX/hw/._engine.py": "\0"}),
    "_105_9006_report.pdf": "%PDF",
}


@pytest.mark.parametrize(
    ("files", "paths"),
    [
        (under("hw", CANVAS), ["hw"]),
        (under("hw/submissions", CANVAS), ["hw"]),
        (under("hw", CANVAS), under("hw", CANVAS)),
        ({"hw.zip": zipped(CANVAS)}, ["hw.zip"]),
        ({"hw/all.ZIP": zipped(under("again", CANVAS)), "hw/notes.txt": ""}, ["hw"]),
    ],
    ids=["folder", "wrapped", "each file", "zip", "zip in a folder"],
)
def test_canvas(check, files, paths):
    rows = check(files, *paths, key=lambda row: row["id"])[1]
    assert column(rows, "name", "late", "status") == {
        "101": ("astudent", False, "right"),
        "102": ("bstudent", False, "unreadable"),
        "103": ("cstudent", True, "right"),
        "104": ("astudent", False, "faulty"),
        "105": (None, False, "unreadable"),
    }
    assert rows["102"]["score"] is None and "only a link" in rows["102"]["notes"][0]
    (fault,) = rows["104"]["faults"]
    assert (Path(fault["file"]), fault["line"]) == (Path("hw/hw/engine.py"), WRONG_LINE)


def test_canvas_without_names_and_with_work_that_the_teacher_added(check):
    files = {
        "anon_aB3dE_9001_engine.py": RIGHT,
        "anon_aB3dE_9002_train.py": TRAIN,
        "LATE_anon_12345_9003_engine.py": WRONG,
        "by mail.py": RIGHT,
    }
    assert column(check(under("hw", files), "hw")[1], "late", "status") == {
        "anon_aB3dE": (False, "right"),
        "LATE_anon_12345": (True, "faulty"),
        "by mail.py": (None, "right"),
    }


@pytest.mark.parametrize(
    "names",
    [
        ["a_2026_10_engine.py", "b_2026_11_engine.py"],
        ["hw_1001_3_a.py", "hw_1002_3_b.py"],
        ["2026_10_a.py", "2026_11_b.py"],
    ],
)
def test_numbers_in_file_names_do_not_make_an_export(check, names):
    rows = check(under("hw", dict(zip(names, [RIGHT, WRONG]))), "hw")[1]
    assert column(rows, "id", "status") == dict(zip(names, [(None, "right"), (None, "faulty")]))


@pytest.mark.parametrize("joint", ["/", "_/", "_"], ids=["folders", "older folders", "flat"])
def test_moodle(check, joint):
    files = {
        f"Zoë A_11_assignsubmission_file{joint}my_utils.py": HELPERS,
        f"Zoë A_11_assignsubmission_file{joint}engine.py": NEEDS_HELPERS,
        f"Zoë A_11_assignsubmission_onlinetext{joint}onlinetext.html": "",
        f"Student B_12_assignsubmission_file{joint}hw.zip": zipped({"engine.py": WRONG}),
        f"Student B_13_assignsubmission_onlinetext{joint}onlinetext.html": "",
    }
    rows = check({"hw.zip": zipped(files)}, "hw.zip", key=lambda row: row["id"])[1]
    assert column(rows, "name", "status") == {
        "11": ("Zoë A", "right"),
        "12": ("Student B", "faulty"),
        "13": ("Student B", "unreadable"),
    }
    assert rows["13"]["score"] is None and "online text" in rows["13"]["notes"][0]


def test_gradescopes_export_has_a_row_for_each_member_of_a_group(check):
    details = """---
submission_7:
  :submitters:
  - :name: Student A
    :sid: 007
    :email: a@example.org
  - :name: 'No'
    :sid:
    :email: b@example.org
  :created_at: 2026-03-01 10:00:00.000000000 Z
submission_8:
  :submitters:
  - :name: Student C
    :email: c@example.org
"""
    files = {
        "submission_metadata.yml": details,
        **under("submission_7", {"engine.py": RIGHT, "nn.py": TRAIN}),
        "submission_8/engine.py": WRONG,
    }
    export = {"hw.zip": zipped(under("assignment_1_export", files))}
    rows = check(export, "hw.zip", key=lambda row: row["name"])[1]
    assert column(rows, "id", "email", "status") == {
        "Student A": ("007", "a@example.org", "right"),
        "No": (None, "b@example.org", "right"),
        "Student C": (None, "c@example.org", "faulty"),
    }


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"engine.py": RIGHT, "nn.py": TRAIN, "plot.py": "import os"}, {"hw": "right"}),
        ({"my_utils.py": HELPERS, "engine.py": NEEDS_HELPERS}, {"hw": "right"}),
        ({"src/grad/engine.py": WRONG, "tests/t.py": "import grad.engine"}, {"hw": "faulty"}),
        ({"engine.py": WRONG, "micrograd/engine.py": RIGHT, "t.py": TRAIN}, {"hw": "faulty"}),
        ({"a.py": RIGHT, "b.py": ""}, {"a.py": "right", "b.py": "unreadable"}),
        (
            {"a.py": RIGHT, "b.py": WRONG, "c.py": RIGHT, "all.py": "import a, b, c"},
            {"a.py": "right", "b.py": "faulty", "c.py": "right", "all.py": "unclear"},
        ),
    ],
)
def test_a_folder_is_one_project_if_its_files_import_each_other(check, files, expected):
    assert column(check(under("hw", files), "hw")[1], "status") == expected


def test_the_engine_that_the_program_uses_is_marked(check):
    uses_library = "from micrograd.engine import Value\nValue(1.0)"
    students = {
        "scratch": {"engine.py": RIGHT, "scratch.py": WRONG, "train.py": TRAIN},
        "misnamed": {"engine.py": WRONG, "old.py": RIGHT, "go.py": TRAIN.replace("engine", "old")},
        "library": {
            **{"engine.py": WRONG, "train.py": TRAIN},
            **under("copy", {"micrograd/engine.py": RIGHT, "demo.py": uses_library}),
        },
        "notebook": {"hw.ipynb": notebook([WRONG, "Value(1.0)"]), "micrograd/engine.py": RIGHT},
        "no program": {"value.py": RIGHT, "value_old.py": WRONG},
        "two programs": {"engine.py": RIGHT, "v.py": WRONG, "a.py": TRAIN, "b.py": "import v"},
        "compared": {"engine.py": WRONG, "micrograd/engine.py": RIGHT, "c.py": uses_library},
        "again": {"engine.py": WRONG, "engine (1).py": RIGHT, "train.py": TRAIN},
        "built": {"engine.py": RIGHT, "build/lib/engine.py": WRONG},
        "text": {"engine.txt": RIGHT, "train.py": TRAIN},
        "cut off": {"hw.ipynb": notebook([RIGHT])[:-9]},
        "no matter": {"a.py": RIGHT, "b.py": RIGHT},
    }
    files = {k: v for name, own in students.items() for k, v in under(f"hw/{name}", own).items()}
    rows = check(files, "hw", "--require", "tanh:2,backward:2")[1]
    assert column(rows, "status", "score") == {
        **dict.fromkeys(["scratch", "misnamed", "no matter", "built"], ("right", 1)),
        **dict.fromkeys(["library", "notebook"], ("faulty", 0.75)),
        **dict.fromkeys(["no program", "two programs", "compared", "again"], ("unclear", None)),
        **dict.fromkeys(["text", "cut off"], ("unreadable", None)),
    }
    assert "value.py and value_old.py each have an engine" in rows["no program"]["notes"][0]
    assert "not scratch.py, because it is used by train.py" in rows["scratch"]["notes"][0]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"hw\\engine.py": RIGHT, "hw\\train.py": TRAIN}, {"in.zip": "right"}),
        ({"engine.py": WRONG, "plot.py": "", "report.pdf": ""}, {"in.zip": "faulty"}),
        ({"again.zip": zipped({"engine.py": RIGHT})}, {"in.zip": "right"}),
        ({"a.py": RIGHT, "b.zip": zipped({"e.py": WRONG})}, {"a.py": "right", "b.zip": "faulty"}),
    ],
)
def test_a_zip_is_one_students_unless_it_has_separate_engines(check, files, expected):
    assert column(check({"in.zip": zipped(files)}, "in.zip")[1], "status") == expected


def test_a_zips_entries_stay_in_the_scratch_folder_which_is_removed(check, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    escapes = [*("../" * n + "out.txt" for n in range(1, 5)), str(tmp_path / "out.txt")]
    assert (
        check({"in.zip": zipped({"e.py": RIGHT, **dict.fromkeys(escapes, "")})}, "in.zip")[0] == 0
    )
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["in.zip", "scratch"]


def claiming(size):
    """A zip whose directory says that it unpacks to this many bytes."""
    with zipfile.ZipFile("claim.zip", "w") as packed:
        packed.writestr("engine.py", RIGHT)
        packed.infolist()[0].file_size = size
    return Path("claim.zip").read_bytes()


def test_an_export_past_the_limit_is_refused(put, capsys):
    put({"big.zip": claiming(501 * 10**6)})
    assert main(["check", "big.zip"]) == 2
    assert "501 MB in 1 file, and the limit is 500 MB" in capsys.readouterr().err


def test_an_archive_that_cannot_be_opened_gets_a_row_and_no_score(check):
    deep = zipped({"engine.py": RIGHT})
    for _ in range(3):
        deep = zipped({"again.zip": deep})
    causes = {
        "big.zip": (claiming(10**9), "the limit is 500 MB"),
        "lying.zip": (claiming(10), "Bad CRC"),
        "cut.zip": (zipped({"engine.py": RIGHT})[:-30], "not a zip file"),
        "deep.zip": (deep, "too many other zip files"),
        "other.tar.gz": (b"", "only zip files"),
    }
    files = {name: content for name, (content, _) in causes.items()}
    files |= {"beside/engine.py": RIGHT, "beside/data.zip": "PK"}
    rows = check(under("hw", files), "hw")[1]
    assert column(rows, "score") == dict.fromkeys(causes) | {"beside": 1}
    assert [name for name, (_, why) in causes.items() if why not in rows[name]["notes"][0]] == []
    assert "data.zip cannot be unpacked" in rows["beside"]["notes"][0]
