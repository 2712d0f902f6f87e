"""The array view, in a browser."""

import re

import numpy as np
import pytest
from array_graphs import attention, batch_norm, classifier, classifier_by_hand
from array_programs import CALLS, ours, weighted_sum
from pages import numbers, page_of, press, retype

from autograd import array, steps, view
from autograd.cli.formula.reader import read_formula

LAYER = "Y = X @ W + b; L = sum(Y^2)", "X=[[1,2],[3,4]] W=[[1,0,2],[-1,1,0]] b=[0,1,-1]"
DW = "#array-step=8"  # the rule dW = X.T @ dY, where dY = [[-2, 6, 2], [-2, 10, 10]]


def grid(page, n):
    return page.locator("#rule .grid").nth(n)


def cells(locator):
    return [float(text) if text else None for text in locator.locator("text").all_text_contents()]


def at(page, locator, place):
    box = locator.locator("text").nth(place).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def lit(locator):
    """The numbers in the cells that are lit."""
    return locator.evaluate("""grid => [...grid.querySelectorAll("text")].filter((text) => {
        const [x, y] = [text.x, text.y].map((each) => each.baseVal[0].value);
        return [...grid.querySelectorAll(".lit")].some((cell) => {
            const box = cell.getBBox();
            return box.x < x && x < box.x + box.width && box.y < y && y < box.y + box.height;
        });
    }).map((text) => Number(text.textContent))""")


def test_pointing_lights_the_row_and_the_column_with_their_sum_of_products(show):
    page = show(page_of(*LAYER), DW)
    assert page.locator("#step-title").text_content() == "dW = X.T @ dY   (2×3 = 2×2 @ 2×3)"
    assert cells(grid(page, 0)) == [-8, 36, 32, -12, 52, 44]
    at(page, grid(page, 0), 5)
    assert [lit(grid(page, n)) for n in (1, 2)] == [[2, 4], [2, 10]]
    assert page.locator("#entry-sum div").all_text_contents() == [
        "dW[1,2] = X[0,1]·dY[0,2] + X[1,1]·dY[1,2]",
        "= 2 × 2 + 4 × 10 = 44",
    ]
    assert lit(page.get_by_role("button", name="X: its entries").first) == [2, 4]


def test_a_click_steps_through_the_scalar_edges_and_escape_goes_back(show):
    page = show(
        page_of("Y = X @ W; L = sum(Y^2)", "X=[[1,2],[3,4]] W=[[1],[-1]]"), "#array-step=99"
    )
    at(page, grid(page, 0), 1)
    page.mouse.down()
    page.mouse.up()
    entry = page.locator("#graph .card").first.locator(".grad")
    assert (entry.text_content(), page.locator("#counter").text_content()) == (
        "-8 +…",
        "edge 1 / 2",
    )
    page.keyboard.press("ArrowRight")
    page.reload()
    assert entry.text_content() == "-12" and "−2×2=−4" in page.locator("#working").text_content()
    page.keyboard.press("Escape")
    assert page.locator("#step-title").text_content().startswith("dW = X.T @ dY")


def test_the_keyboard_can_point_and_open(show):
    page = show(page_of(*LAYER), DW)
    grid(page, 0).focus()
    page.keyboard.press("ArrowDown")
    assert page.locator("#entry-sum").text_content().startswith("dW[1,0] = ")
    page.keyboard.press("Enter")
    assert page.locator("#close-scope").text_content() == "Close dW[1,0]"


def test_a_broadcast_is_a_sum_down_the_rows(show):
    page = show(page_of(*LAYER), "#array-step=9")
    assert cells(grid(page, 0)) == [-4, 16, 12] and lit(grid(page, 1)) == [-2, -2]
    assert "2 copies of each entry of b" in page.locator("#working").text_content()


def test_an_edited_entry_changes_everything_and_shows_in_the_scalar_graph(show):
    page = show(page_of(*LAYER), DW)
    at(page, page.get_by_role("button", name="X: its entries").first, 0)
    page.mouse.down()
    page.mouse.up()
    retype(page, "X₀₀", "0")
    assert cells(grid(page, 0)) == [-6, 30, 30, -16, 52, 36]
    press(page, "Scalar graph")
    press(page, "Last")
    assert numbers(page, "L") == ["65", "1"]


def test_entries_that_the_loss_does_not_use_follow_an_edit(show):
    page = show(view(classifier_by_hand()), "#array-step=99&b[1]=50")
    assert cells(page.get_by_role("button", name="P: its entries", exact=True).first)[1::3] == [
        1,
        1,
    ]


@pytest.mark.parametrize("make", [classifier, classifier_by_hand, batch_norm, attention])
def test_the_usual_layers_fit_the_screen_and_show_pythons_numbers(show, make):
    root = make()
    page = show(view(root), "#array-step=99")
    stage = page.locator("#stage").bounding_box()
    whole = page.locator("#graph .scene").bounding_box()
    assert whole["x"] >= 0 and whole["x"] + whole["width"] <= 1280
    assert stage["y"] <= whole["y"] and whole["y"] + whole["height"] <= stage["y"] + stage["height"]
    assert page.locator("#graph .grid text").first.bounding_box()["height"] >= 10
    for step in reversed(steps(root, by="array")):
        assert page.locator("#step-title").text_content().startswith(step.rule)
        assert cells(grid(page, 0)) == pytest.approx(step.contribution.ravel(), rel=0.06)
        press(page, "Previous")


@pytest.mark.parametrize("call", CALLS[::3])
def test_every_sum_of_products_gives_the_number_beside_it(show, call):
    a, b = map(array, np.random.default_rng(2).normal(size=(2, 3, 4)))
    page = show(view(weighted_sum(ours(call, a, b) * 1.5) + 0 * a.sum()))
    sums = page.evaluate("""() => Array.from({ length: scrubber.max }, () => {
        document.getElementById("next").click();
        return document.getElementById("entry-sum").lastChild?.textContent ?? "";
    })""")
    checked = [each.split("=")[1:] for each in sums if each.count("=") == 2 and "…" not in each]
    for terms, result in checked:
        worked = eval(re.sub("[−×]", lambda sign: "-*"["−×".index(sign[0])], terms))
        assert worked == pytest.approx(float(result.replace("−", "-")), rel=0.02, abs=0.03)
    assert checked


def test_large_arrays_are_heat_maps_that_can_be_pointed_at(show):
    page = show(view(classifier(8, 12, 10)), "#array-step=6")
    grid(page, 0).hover()
    assert [grid(page, n).locator(".lit").count() for n in (1, 2)] == [8, 8]
    assert page.locator("#rule image").count() == 3


def test_a_quiz_asks_for_the_shape_and_then_the_entries(show):
    root = read_formula("y = x @ W; L = y @ [1, 2]", ["x=[3,4] W=[[1,0],[0,1]]"]).root
    page, asked = show(view(root, quiz=True)), []

    def answer(text):
        if page.locator("#to-question").is_visible():
            page.locator("#to-question").click()
        asked.append(page.locator("#question").text_content())
        page.fill("#answer", text)
        page.press("#answer", "Enter")

    for text in ("2", "1", "2", "(2,)", "1", "2", "4", "2 x 2", "3"):
        answer(text)
    assert asked[-3:] == ["What shape is dW?", "What shape is dW?", "dW[0,0]?"]
    assert (
        cells(grid(page, 0)) == [3, None, None, None]
        and not page.locator("#entry-sum").text_content()
    )
    answer("4")
    assert "across the diagonal" in page.locator("#feedback").text_content()
    for text in "648":
        answer(text)
    assert page.locator("#score p").text_content() == "You had 9 of 11 right at the first try."
