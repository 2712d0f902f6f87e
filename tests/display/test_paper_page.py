"""Worksheets as a browser prints them."""

import re

import pytest

from autograd.cli.main import main

SMALLEST = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), sizes = [];
  while (walker.nextNode()) {
    const parent = walker.currentNode.parentElement;
    sizes.push(parseFloat(getComputedStyle(parent).fontSize) * (parent.getScreenCTM?.().a ?? 1));
  }
  return Math.min(...sizes) * 72 / 96;
}"""
GRAPHS = [
    ["n = w*x + b; o = tanh(n)", "w=-3..3 x=-2..2 b=0.5"],
    ["sin(" * 21 + "x" + ")" * 21, "x=1..3"],
    [
        "h1 = relu(w1*x + b); h2 = tanh(w2*x - b); z = v1*h1 + v2*h2; L = (z - u)^2 / 2 + x^(b/u)",
        "w1=1..3 w2=-1..1 v1=1..3 v2=-2..2 x=1..2 b=0.5 u=2",
    ],
    ["+".join(f"w{n}*x{n}" for n in range(15)), " ".join(f"w{n}=1..3 x{n}=2" for n in range(15))],
]


@pytest.fixture
def printed(show, tmp_path):
    def load(words, name):
        assert main(["worksheet", *words, "--students", "3", "-o", str(tmp_path)]) == 0
        page = show((tmp_path / f"{name}.html").read_text(encoding="utf-8"))
        page.emulate_media(media="print")
        return page

    return load


@pytest.mark.parametrize("name", ["worksheets", "keys"])
@pytest.mark.parametrize("words", GRAPHS, ids=["neuron", "chain", "two-layers", "wide"])
def test_nothing_is_below_nine_points_or_wider_than_a4(printed, words, name):
    page = printed(words, name)
    page.set_viewport_size({"width": 680, "height": 900})  # 180 mm
    assert page.evaluate(SMALLEST) >= 9
    assert page.evaluate("document.documentElement.scrollWidth") <= 680 + 8  # the screen's margin


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("name", ["worksheets", "keys"])
def test_a_neuron_takes_one_page_for_each_student(printed, name, paper):
    pdf = printed(GRAPHS[0], name).pdf(format=paper)
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 3


def test_each_blank_has_its_own_label_and_a_difference_shows_its_order(printed):
    sheet = (
        printed(["d = z - u; o = d*d + d", "z=1..3 u=4..6"], "worksheets").locator(".sheet").first
    )
    labels = sheet.locator(".room").all_text_contents()
    assert len(set(labels)) == len(labels) == 3 + 2 * 6
    assert "= z − u" in sheet.locator("svg text").all_text_contents()
