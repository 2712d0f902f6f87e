"""The page in forward mode, on a gradient's graph, and in front of a room."""

import re

import pytest
from pages import numbers, page_of, press, retype

import nn
from autograd import view
from autograd.cli.formula.reader import read_formula
from autograd.cli.main import main

BAYDIN = "p = ln(a); q = a*b; r = sin(b); s = p + q; y = s - r", "a=2 b=5"


def derivatives(page, names):
    return [float(numbers(page, name)[1]) for name in names]


def working(page):
    return page.locator("#working").text_content()


def test_the_switch_shows_both_modes_on_one_graph_with_their_costs(show):
    page = show(page_of(*BAYDIN), "#step=99")
    assert derivatives(page, "abpqrsy") == [5.5, 1.716, 1, 1, -1, 1, 1]
    page.select_option("#mode", label="Forward mode from a")
    assert derivatives(page, "abpqrsy") == [1, 0, 0.5, 5, 0, 5.5, 5.5]
    assert working(page).endswith("∂y∂a=5.5")
    assert page.locator("#costs td").all_text_contents() == ["1", "8", "2", "16"]
    page.reload()
    retype(page, "b", "1")
    assert numbers(page, "y")[1] == "1.5"


def test_forward_mode_shows_no_tangent_before_its_step(show):
    root = read_formula(BAYDIN[0], [BAYDIN[1]]).root
    page = show(view(root, tangent="b"), "#step=6")
    assert [numbers(page, name)[1] for name in "abpy"] == ["0", "1", "", ""]
    press(page, "Next", 2)
    assert page.locator("#step-title").text_content() == "Forward mode: from a to q"
    assert [numbers(page, name)[1] for name in "pqy"] == ["0", "0 +…", ""]
    page.select_option("#mode", label="Reverse mode")
    page.reload()
    assert page.locator("#step-title").text_content() == "Backward: start at the root"


def test_why_explains_a_tangent(show):
    page = show(page_of(*BAYDIN), "#step=99&forward-from=a&node=s")
    assert page.locator("#why p").first.text_content() == "∂s∂a=5.5 over 2 paths"


def test_a_network_opens_as_a_scalar_graph_and_goes_back_in_reverse_mode(show):
    model = nn.MLP(2, [2, 1], activation="tanh", seed=0)
    loss, weight = nn.mse(model([1.0, 2.0]), 0.5), model.parameters()[0]
    loss.backward()
    page = show(view(loss, tangent=weight), "#step=999")
    assert float(numbers(page, "loss")[1]) == pytest.approx(weight.grad, rel=1e-3)
    assert page.locator("#costs td").nth(2).text_content() == "9"
    press(page, "Network")
    press(page, "Scalar graph")
    assert page.locator("#mode").input_value() == ""


def test_a_quiz_in_forward_mode_asks_in_its_order_and_prints_its_sheet(show):
    root = read_formula("h = a*b; y = h + a", ["a=2 b=5"]).root
    page, asked = show(view(root, quiz=True, tangent="a"), "#forward-from="), []
    for answer in ["5", "5", "2", "5", "1", "5", "1", "6"]:
        if page.locator("#to-question").is_visible():
            page.locator("#to-question").click()
        asked.append(page.locator("#question").text_content())
        page.fill("#answer", answer)
        page.press("#answer", "Enter")
    assert asked[:2] == ["Local derivative ∂h/∂a?", "Tangent of h so far?"]
    assert page.locator("#score p").text_content() == "You had 8 of 8 right at the first try."
    assert page.locator("#mode").is_hidden()
    assert page.locator("#paper .answers").text_content().endswith("∂y∂a=6")


def test_stepping_back_through_a_gradient_ends_at_the_second_derivative(show, tmp_path):
    main(["view", "L = x^2*y", "x=3", "y=5", "--of", "x", "-o", str(tmp_path / "of.html")])
    page = show((tmp_path / "of.html").read_text("utf-8"), "#step=0&node=y")
    assert page.locator("#why p").first.text_content().startswith("∂2L∂x∂y=6")
    results = []
    for _ in range(int(page.locator("#scrubber").get_attribute("max"))):
        press(page, "Next")
        results += re.findall("Result(.*)", working(page))
    assert sorted(results) == ["∂2L∂x2=10", "∂2L∂x∂y=6"]


def test_names_and_constants_are_typeset(show):
    page = show(page_of("y_hat = theta*W[1][2]^(1/3)", "theta=2 W[1][2]=8"), "#step=99")
    assert numbers(page, "ŷ") == ["4", "1"] and numbers(page, "W₁₂")[0] == "8"
    rule = page.locator("#working .working > div").nth(1)
    assert rule.locator("mi + mtext").first.text_content() == "₁"  # upright, beside an italic v
    assert "=13·W₁₂−23=" in rule.text_content() and "0.333" not in rule.text_content()


def test_the_square_of_a_numbered_node_has_brackets(show):
    page = show(page_of("(-x)^2 + (-x)^2*3", "x=2"), "#step=4")
    assert page.locator("#working msup").first.text_content() == "((−x)#2)2"


@pytest.mark.parametrize("flag", ["&present", ""])
def test_nudge_stays_on_a_720_pixel_screen(show, flag):
    page = show(page_of("n = w*x + b; o = tanh(n)", "w=-3 x=2 b=6.88"), f"#step=9&node=w{flag}")
    press(page, "Descend")
    for part in ("#nudge", "#descent"):
        box = page.locator(part).bounding_box()
        assert page.locator("aside").bounding_box()["y"] <= box["y"] <= 720 - box["height"]


def test_a_room_can_read_the_nudge_and_the_paths(show):
    page = show(page_of("n = w*x + b; o = tanh(n)", "w=-3 x=2 b=6.88"), "#step=9&node=w&present")
    press(page, "Nudge")
    box = page.locator("#nudged").bounding_box()
    assert box["y"] + box["height"] <= 720
    for part in ("#nudged", "#why-title", "#why .path"):
        assert page.locator(part).evaluate("x => parseFloat(getComputedStyle(x).fontSize)") >= 20
