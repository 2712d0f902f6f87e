import runpy
from pathlib import Path

DEMOS = Path(__file__).parent.parent / "demos"


def test_the_hand_written_loop_learns_two_moons(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert runpy.run_path(DEMOS / "moons.py")["accuracy"] >= 0.99
    assert (tmp_path / "demos/out/moons.png").stat().st_size > 10_000
