"""What a slow command shows while it runs. `pyte` plays the terminal."""

import os
import select
import subprocess
import sys
import textwrap
import threading
import time
from types import SimpleNamespace

import pyte
import pytest
from styles import LECTURE

from autograd import Value, diagnose, watch
from autograd.cli.main import main
from autograd.display import progress
from autograd.display.text import alarm

pty = pytest.importorskip("pty")
termios = pytest.importorskip("termios")

ROWS, COLUMNS = 8, 70
LOOP = """
import sys
w, k = Value(3.0), Value(0.7)
for step in range(12):
    y = w * k
    loss = y * y
    CLEAR
    loss.backward()
    w.data -= 0.01 * w.grad
    print("finished step", step + 1, file=sys.stderr)
"""
CLEARED = LOOP.replace("CLEAR", "w.grad = 0")
# The program goes on only when the test has seen what it waits for, so no timing matters.
WAITS = """
import os, time
from autograd import Value
w = Value(3.0)
for step in range(3):
    loss = w * w
    w.grad = 0
    loss.backward()
    w.data -= 0.25 * w.grad
    print(*(f"line {step}.{n}" for n in range(4)), sep="\\n")
print("half a", end="", flush=True)
while not os.path.exists("go"):
    time.sleep(0.05)
print(" line")
"""
INSIDE_A_WATCH = "from autograd import watch\nwith watch():" + textwrap.indent(WAITS, "    ")


class Terminal:
    def __init__(self, folder, *words):
        self.screen = pyte.HistoryScreen(COLUMNS, ROWS)
        self.stream, self.sent = pyte.ByteStream(self.screen), b""
        self.ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
        start = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
        self.process = subprocess.Popen(
            [sys.executable, "-c", start, sys.executable, *words],
            stdin=theirs,
            cwd=folder,
            env=os.environ | {"TERM": "xterm", "COLUMNS": str(COLUMNS)},
        )
        os.close(theirs)

    def read_until(self, is_there):
        """Read until this holds, or until the command ends."""
        deadline = time.monotonic() + 60
        while not is_there() and time.monotonic() < deadline:
            if select.select([self.ours], [], [], 0.1)[0]:
                try:
                    read = os.read(self.ours, 4096)
                except OSError:
                    read = b""
                if not read:
                    return
                self.sent += read
                self.stream.feed(read)

    def lines(self):
        gone = ["".join(row[x].data for x in range(COLUMNS)) for row in self.screen.history.top]
        return [line.rstrip() for line in (*gone, *self.screen.display)]

    def finish(self):
        self.read_until(lambda: False)
        self.process.kill()
        os.close(self.ours)
        return self.process.wait()


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        # Each step halves w, so the losses are 9, 2.25 and 0.5625.
        ("-m autograd watch train.py -o a.html", "train.py, step 3, loss 0.5625 (at first 9)"),
        ("-m autograd diagnose train.py --on-nan", "running train.py, at call 3 of backward()"),
        ("inside.py", "the loop, step 3, loss 0.5625 (at first 9)"),
        ("-m autograd watch inside.py -o a.html", "inside.py, step 3, loss 0.5625 (at first 9)"),
    ],
)
def test_the_last_row_shows_progress_and_the_programs_output_is_whole(tmp_path, words, wanted):
    (tmp_path / "train.py").write_text(WAITS)
    (tmp_path / "inside.py").write_text(INSIDE_A_WATCH)
    terminal = Terminal(tmp_path, *words.split())
    terminal.read_until(lambda: wanted in terminal.lines()[-1] and "half a" in terminal.lines())
    during = terminal.lines()
    (tmp_path / "go").touch()
    terminal.finish()
    printed = [f"line {step}.{n}" for step in range(3) for n in range(4)]
    assert during[:-1] == [*printed, "half a"]
    assert wanted in during[-1]
    assert terminal.lines()[:13] == [*printed, "half a line"]
    assert not any("stepgrad," in line for line in terminal.lines())
    assert terminal.screen.margins in (None, (0, ROWS - 1))


def test_a_finding_is_wrapped_to_fit_the_terminal(tmp_path):
    terminal = Terminal(tmp_path, "-m", "autograd", "diagnose", "log(z)", "z=-1")
    terminal.finish()
    first, *others = filter(None, terminal.lines())
    assert first.startswith("problem (nan)") and all(line[:4] == "    " for line in others)
    assert "Keep its operand above 0, for example" in " ".join(" ".join([first, *others]).split())


def test_a_pipe_gets_no_progress(tmp_path):
    (tmp_path / "train.py").write_text(f"import time; time.sleep(2.5)\n{LECTURE}{CLEARED}")
    words = [sys.executable, "-m", "autograd", "watch", "train.py", "--json"]
    done = subprocess.run(
        words, cwd=tmp_path, env=os.environ | {"TERM": "xterm"}, capture_output=True, text=True
    )
    assert done.stderr.splitlines() == [f"finished step {n}" for n in range(1, 13)]


def test_a_notebook_gets_one_line_that_is_rewritten_and_then_emptied(monkeypatch):
    outputs, has_the_loss = [], threading.Event()

    def display(bundle, raw, display_id):
        def update(bundle, raw):
            texts.append(bundle["text/plain"])
            if texts[-1].endswith("the loop, step 1, loss 9 (at first 9)"):
                has_the_loss.set()

        outputs.append(texts := [bundle["text/plain"]])
        return SimpleNamespace(update=update)

    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.setattr("IPython.display.display", display)
    monkeypatch.setattr(progress, "PATIENCE", 0)
    with watch():
        (Value(3.0) ** 2).backward()
        assert has_the_loss.wait(60)
    (texts,) = outputs
    assert texts[-1] == ""


def test_the_tools_work_in_a_notebook_that_has_no_threads(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert [finding.kind for finding in diagnose(Value(-1.0).log())] == ["nan"]


def test_a_watch_in_python_raises_the_alarm_too(capsys, monkeypatch):
    monkeypatch.setattr(alarm, "PATIENCE", 0)
    with watch():
        exec(LOOP.replace("CLEAR", ""), {"Value": Value})
    said = capsys.readouterr().err
    assert said.count("problem (accumulated)") == 1
    assert said.index("problem (accumulated)") < said.index("finished step 6\n")


@pytest.fixture
def errors_of_watch(put, capsys, monkeypatch):
    def run(source, patience=0):
        monkeypatch.setattr(alarm, "PATIENCE", patience)
        put({"train.py": source})
        main(["watch", "train.py", "--json"])
        return capsys.readouterr().err

    return run


def test_a_wrong_rule_is_reported_before_the_first_step_ends(errors_of_watch):
    said = errors_of_watch(LECTURE.replace("+= self.data", "+= 2 * self.data") + CLEARED)
    assert said.count("problem (engine)") == 1
    assert said.index("problem (engine)") < said.index("finished step 1\n")


def test_gradients_that_are_never_cleared_are_reported_after_a_few_steps(errors_of_watch):
    said = errors_of_watch(LECTURE + LOOP.replace("CLEAR", ""))
    assert said.count("problem (accumulated)") == 1
    assert said.index("problem (accumulated)") < said.index("finished step 6\n")


def test_the_alarm_works_beside_a_students_own_autograd(put, errors_of_watch):
    put({"autograd.py": LECTURE})
    said = errors_of_watch("from autograd import Value" + LOOP.replace("CLEAR", ""))
    assert said.index("problem (accumulated)") < said.index("finished step 6\n")


@pytest.mark.parametrize(
    "loop",
    [
        CLEARED,
        LOOP.replace("CLEAR", "").replace("w.grad\n", "w.grad; w.grad = 0\n"),
        # These add gradients up on purpose, over a few steps and over more than the alarm sees.
        *(
            LOOP.replace("CLEAR", "")
            .replace("w.data -=", f"if step % {n} == {n - 1}: w.data -=")
            .replace("w.grad\n", "w.grad; w.grad = 0\n")
            for n in (2, 3, 4, 6)
        ),
    ],
)
def test_a_right_loop_raises_no_alarm(errors_of_watch, loop):
    assert "problem" not in errors_of_watch(LECTURE + loop)


def test_a_short_run_waits_for_its_report(errors_of_watch):
    assert "problem" not in errors_of_watch(LECTURE + LOOP.replace("CLEAR", ""), patience=600)
