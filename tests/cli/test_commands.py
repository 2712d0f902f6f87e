import math
import subprocess
import sys

import pytest

from autograd.cli.main import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed_numbers(text):
    rows = (line.split(" = ") for line in text.splitlines() if " = " in line)
    return {name.strip(): float(shown.split()[0]) for name, shown in rows}


def test_draw_prints_every_gradient_and_writes_the_picture(tmp_path):
    words = ["draw", "tanh(w*x + b)", "w=-3", "x=2", "b=6.88", "-o", "neuron.svg"]
    output = subprocess.check_output([sys.executable, "-m", "autograd", *words], encoding="utf-8")
    slope = 1 - math.tanh(0.88) ** 2
    expected = {"f": math.tanh(0.88), "∂f/∂w": 2 * slope, "∂f/∂x": -3 * slope, "∂f/∂b": slope}
    assert printed_numbers(output) == pytest.approx(expected)
    assert "<svg" in (tmp_path / "neuron.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("words", [["-x^2", "x=3"], ["-x*x", "-o", "a.png", "x=3"]])
def test_a_formula_can_start_with_a_minus(words, capsys):
    assert main(["draw", *words]) == 0
    assert printed_numbers(capsys.readouterr().out) == {"f": -9, "∂f/∂x": -6}


@pytest.mark.parametrize(
    "words", [["1/2x", "x=1"], ["x"], ["absent.py"], ["x", "x=1", "--frobnicate"]]
)
def test_a_mistake_gives_one_message_status_2_and_no_file(words, capsys, tmp_path):
    assert main(["draw", *words]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("stepgrad: ")) == ("", 1)
    assert not list(tmp_path.iterdir())
