"""The page of a hand-written backward pass, in a browser."""

import numpy as np
import pytest
from by_hand_programs import FLAT, LISTS, changed

from autograd.cli.main import main


@pytest.fixture
def page_for(show, tmp_path):
    def page_for(program):
        (tmp_path / "net.py").write_text(program)
        main(["check", str(tmp_path / "net.py"), "-o", str(tmp_path / "made.html")])
        return show((tmp_path / "made.html").read_text(encoding="utf-8"))

    return page_for


def cells(page, n):
    texts = page.locator("#rule .grid").nth(n).locator("text").all_text_contents()
    return [float(each) for each in texts]


def test_it_opens_at_the_first_wrong_step_with_both_gradients(page_for):
    wrong, _ = changed(FLAT, "A1**2", "Z1**2")
    exec(wrong.replace("10**6", "1"), theirs := {})
    exec(FLAT.replace("10**6", "1"), true := {})
    page = page_for(wrong)
    assert page.locator("#rule > .name").all_text_contents()[:2] == ["your dZ1", "true dZ1"]
    assert cells(page, 0) == pytest.approx(np.ravel(theirs["dZ1"]), rel=0.06)
    assert cells(page, 1) == pytest.approx(np.ravel(true["dZ1"]), rel=0.06)
    assert "Z1**2" in page.locator("#source mark").text_content()
    assert page.locator(".card.wrong .title").all_text_contents() == ["Z1"]


def test_a_right_gradient_stands_beside_the_true_one_too(page_for):
    page = page_for(FLAT)
    page.click("#last")
    assert cells(page, 0) == cells(page, 1) and not page.locator(".wrong").count()
    assert "Examined: 4 arrays" in page.locator("#findings").text_content()


def test_a_program_of_lists_opens_on_its_scalar_graph(page_for):
    page = page_for(changed(LISTS, " * h[j] * (1 - h[j])", "")[0])
    assert page.locator("#step-title").text_content().startswith("Backward")
    assert "deltas = " in page.locator("#source mark").text_content()
