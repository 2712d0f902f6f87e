"""Our own outputs are written whole or not at all, and never over what the user needs."""

import errno
import os
import stat
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import nn
from autograd import Value, draw, view
from autograd.cli.main import main

ENGINE = (Path(__file__).parents[1] / "student.py").read_text()
SHEETS = ["worksheet", "w*x+b", "w=-3..3", "x=-2..2", "b=1..5", "-o", "ws"]
WRITERS = {
    "m.json": lambda path: nn.save(nn.Neuron(1), path),
    "p.html": lambda path: view(Value(2.0).tanh()).save(path),
    "g.svg": lambda path: draw(Value(2.0).tanh()).render(path),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def fail_at(monkeypatch, name, nth, error):
    """The nth call of this function of `os` fails."""
    real, calls = getattr(os, name), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == nth:
            raise error
        return real(*arguments)

    monkeypatch.setattr(os, name, failing)


def deck(formula, *values, format="dot"):
    return main(["draw", formula, *values, "--steps", "-o", f"s/n.{format}"])


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_leaves_the_old_file_and_the_error_names_it(name, monkeypatch):
    Path(name).write_text("old")
    fail_at(monkeypatch, "fsync", 1, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(OSError, match=f"No space left on device: '{name}'"):
        WRITERS[name](name)
    assert files() == {name: b"old"}


@pytest.mark.parametrize("name", WRITERS)
def test_a_read_only_file_is_not_replaced(name):
    Path(name).write_text("old")
    Path(name).chmod(0o444)
    with pytest.raises(PermissionError) as refusal:
        WRITERS[name](name)
    assert (refusal.value.filename, files()) == (name, {name: b"old"})


@pytest.mark.parametrize("name", WRITERS)
def test_a_link_is_written_through_unless_it_leads_to_source(name):
    for target in ("real.txt", "train.py"):
        Path(target).write_text("old")
    Path("real.txt").chmod(0o600)
    Path(name).symlink_to("real.txt")
    WRITERS[name](name)
    assert Path(name).is_symlink() and len(Path("real.txt").read_bytes()) > 100
    assert stat.S_IMODE(Path("real.txt").stat().st_mode) == 0o600

    Path(name).unlink()
    Path(name).symlink_to("train.py")
    with pytest.raises(ValueError, match="source file"):
        WRITERS[name](name)
    assert Path("train.py").read_text() == "old"


@pytest.mark.parametrize(
    ("name", "nth"), [*(("fsync", n) for n in (1, 3)), *(("replace", n) for n in range(1, 7))]
)
def test_worksheets_keys_and_answers_change_together(name, nth, monkeypatch, capsys):
    main(SHEETS)
    before = files()
    fail_at(monkeypatch, name, nth, PermissionError(errno.EACCES, "It is open in a spreadsheet"))
    assert main([*SHEETS, "--seed", "2"]) == 2
    assert files() == before
    assert "It is open in a spreadsheet: 'ws/" in capsys.readouterr().err


def test_the_class_list_is_not_replaced_by_the_answers(capsys):
    Path("ws").mkdir()
    Path("ws/answers.csv").write_text("Ada\nAlan\n")
    assert main([*SHEETS, "--students", "ws/answers.csv"]) == 2
    assert files() == {"ws/answers.csv": b"Ada\nAlan\n"}
    assert "one of the inputs" in capsys.readouterr().err


@pytest.mark.parametrize("format", ["svg", "png", "pdf", "dot"])
def test_a_shorter_deck_removes_the_longer_ones_slides_and_nothing_else(format, capsys):
    deck("x*x*x", "x=2", format=format)
    Path(f"s/n-05.{format}").rename(f"s/n-104.{format}")
    own = [f"s/{name}.{format}" for name in ("n-05", "n-2024", "n-final", "other-06")]
    for name in own:
        Path(name).write_text("the user's own")
    deck("x*x", "x=2", format=format)
    ours = [f"s/n-0{n}.{format}" for n in range(5)] + ["s/n.pdf"] * (format == "pdf")
    assert sorted(files()) == sorted([*own, *ours])
    assert f"left alone: n-05.{format}\n" in capsys.readouterr().out


def test_a_slide_is_a_sound_picture_although_it_is_marked():
    for format in ("png", "svg"):
        deck("-x", "x=2", format=format)
    with Image.open("s/n-00.png") as picture:
        picture.verify()
    assert ElementTree.parse("s/n-00.svg").getroot().tag.endswith("svg")


def test_ctrl_c_between_two_slides_leaves_the_older_deck_whole(monkeypatch):
    deck("tanh(w*x+b)", "w=1", "x=2", "b=0")
    before = files()
    fail_at(monkeypatch, "replace", 13, KeyboardInterrupt())
    assert deck("x*x", "x=2") == 130
    assert files() == before


@pytest.mark.parametrize(
    "words",
    [
        "--csv hw/ada.py hw/bo.py",
        "--gradescope hw/ada.py hw/bo.py",
        "--csv hw/al.zip hw/ada.py",
        "--csv hw/al.pdf hw/ada.py",
        "hw --csv hw/cy/data.csv",
        "hw/ada.py --csv both --gradescope ./both",
    ],
)
def test_marks_never_replace_a_students_file(words, capsys):
    Path("hw/cy").mkdir(parents=True)
    for name in ("ada.py", "bo.py", "al.zip", "al.pdf", "cy/engine.py", "cy/data.csv"):
        Path("hw", name).write_text(ENGINE)
    before = files()
    assert main(["check", *words.split()]) == 2
    assert files() == before
    assert "--csv" in (said := capsys.readouterr().err) or "--gradescope results.json" in said


def test_marks_replace_earlier_marks_wherever_they_are():
    Path("package").mkdir()
    Path("package/__init__.py").write_text("print('no engine yet')")
    words = ["check", "package", "--csv", "package/marks.txt", "--gradescope", "package/r.json"]
    assert [main(words), main(words)] == [1, 1]
    assert "unreadable" in Path("package/marks.txt").read_text()


def test_a_device_is_written_to_and_not_replaced():
    nn.save(nn.Neuron(1), os.devnull)
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)
