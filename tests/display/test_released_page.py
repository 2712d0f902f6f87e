"""Links to a page, and a quiz's progress, as the release left them in a browser."""

import re
import sys

import pytest
from pages import IN_THE_BROWSER, field, numbers, page_of

from autograd import view
from autograd.analysis.graph import Graph
from autograd.analysis.steps import backward_pass
from autograd.cli.formula.reader import read_formula
from autograd.display.page import html_of
from autograd.display.page.quiz import quiz_content

NEURON = "n = w*x + b; o = tanh(n)", "w=-3 x=2 b=6.88"


def test_a_link_leads_to_its_step_and_its_edits(show):
    page = show(page_of(*NEURON), IN_THE_BROWSER["page link"])
    assert page.locator("#counter").text_content() == "6 / 9"
    assert field(page, "w").input_value() == "-2"
    assert numbers(page, "n")[0] == "2.88"


def test_a_quiz_goes_on_where_it_was(show, tmp_path):
    page = show(view(read_formula(NEURON[0], [NEURON[1]]).root, quiz=True))
    (key,) = re.findall(r"stepgrad quiz \w+", (tmp_path / "page.html").read_text("utf-8"))
    page.evaluate("([k, v]) => localStorage.setItem(k, v)", [key, IN_THE_BROWSER["quiz progress"]])
    page.reload()
    assert page.locator("#progress").text_content() == "Question 4 of 10"
    for _ in range(7):
        if page.locator("#to-question").is_visible():
            page.locator("#to-question").click()
        page.locator("#reveal").click()
    assert page.locator("#score p").text_content() == "You had 2 of 10 right at the first try."
    assert page.locator("#score li").first.text_content() == "n.grad = 0.501 took another try"


@pytest.mark.parametrize(
    ("formula", "key"),
    [("L = 0.5*(w*x - b + 1)^2", "48793bffb7106808"), ("x^(1/3) + w^1 - b^-1", "e78f2868d4d20176")],
)
def test_progress_is_kept_under_the_name_that_the_release_gave(formula, key, monkeypatch):
    """The layout depends on the fonts at hand, so the release gave these names without it too."""
    monkeypatch.setattr(sys.modules["autograd.display.page.content"], "layouts", lambda *_: {})
    page = view(read_formula(formula, ["w=3 x=2 b=1"]).root, quiz=True)
    assert f"stepgrad quiz {key}" in html_of(page)


def test_a_link_leads_to_a_node_that_has_a_better_name_now(show):
    page = show(page_of("L = 0.5*(w*x - b + 1)^2", "w=3 x=2 b=1"), "#step=9&node=L%231")
    assert page.locator("#why p").first.text_content() == "∂L∂v₁=0.5 over 1 path"


def test_a_quiz_lists_its_operations_in_the_released_order():
    """The name under which its progress is kept depends on that."""
    record = backward_pass(Graph(read_formula("exp(-x)^2 / x", ["x=1"]).root))
    released = ["tanh", "div", "pow", "neg", "exp", "sigmoid", ""]
    assert list(quiz_content(record, forward=False)["derivatives"]) == released
