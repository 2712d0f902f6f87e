"""The quiz, taken as students take it."""

import math
import re

import pytest
from pages import card, numbers, press, two_paths
from playwright.sync_api import expect

import nn
from autograd import Value, primitive, view
from autograd.cli.formula.reader import read_formula
from autograd.cli.main import main

SLOPE = 1 / math.cosh(0.88) ** 2
ANSWERS = [SLOPE, SLOPE, 1, SLOPE, 1, SLOPE, 2, 2 * SLOPE, -3, -3 * SLOPE]


def quiz(formula="n = w*x + b; o = tanh(n)", values="w=-3 x=2 b=6.88", **options):
    return view(read_formula(formula, [values]).root, quiz=True, **options)


def go_on(page):
    if page.locator("#to-question").is_visible():
        press(page, "Go on")


def answer(page, *texts):
    for text in texts:
        go_on(page)
        page.locator("#answer").fill(text if isinstance(text, str) else f"{text:.4g}")
        page.locator("#answer").press("Enter")
    return page.locator("#feedback").text_content()


def on_show(page):
    """With what only a screen reader is told."""
    return page.locator("#app").inner_text() + page.locator("#graph").text_content()


def test_progress_and_misses_survive_a_reload_and_the_score_stays(show):
    page = show(quiz())
    expect(page.get_by_text("This is a quiz.")).to_be_visible()
    answer(page, *ANSWERS[:5], "7")
    page.reload()
    assert page.locator("#progress").text_content() == "Question 6 of 10"
    press(page, "Next")
    press(page, "Previous")
    answer(page, *ANSWERS[5:9])
    press(page, "Show")
    for move in (page.reload, lambda: press(page, "First")):
        move()
        assert page.locator("#score").inner_text().split("\n")[0].startswith("You had 8 of 10")
        missed = ["b.grad = 0.501 took another try", "x.grad = -1.503 was shown"]
        assert page.locator("#score li").all_text_contents() == missed
    press(page, "Try again")
    answer(page, *ANSWERS)
    assert page.locator("#score").text_content() == "You had 10 of 10 right at the first try."


def test_another_quiz_at_the_same_address_starts_afresh(show):
    answer(show(quiz()), SLOPE)
    page = show(quiz(values="w=1 x=1 b=0"))
    page.reload()
    assert page.locator("#progress").text_content() == "Question 1 of 10"


def test_no_way_of_moving_passes_a_question_that_waits(show):
    page = show(quiz(), "#step=9&node=w&w=1")

    def search():
        page.locator("#search").fill("w")
        page.keyboard.press("Enter")

    moves = [lambda name=name: press(page, name) for name in ("Play", "Next", "Last")]
    moves += [lambda: page.locator("#scrubber").fill("9"), search, card(page, "n").click]
    for move in moves:
        move()
        assert page.locator("#counter").text_content() == "5 / 9"
        assert not re.search(r"0\.501|1\.002|1\.503", on_show(page))
    assert page.locator("#progress").text_content() == "Question 1 of 10"


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        *[(text, "Correct.") for text in ("1-0.706^2", "≈0.5", "0,501", "1/2", "1 − 0.7064²")],
        *[
            (text, "Correct.")
            for text in ("5.01×10^-1", "1/cosh(0.88)**2", "do/dn = .501.", "０．５")
        ],
        ("0.496", "Keep more digits"),
        ("0.7064", "That is the value of o"),
        ("0.88", "That is the value of n"),
        ("-0.501", "sign"),
        ("1", "Not yet"),
        ("-1,503", "comma could mean 1.503 or 1503"),
        ("1 - o^2", "number for “o”"),
        ("(1 - 0.5", "not closed"),
        ("1/2(1)", "above or below"),
        ("constructor(1)", "number for “constructor”"),
        ("1 2", "Type a number"),
    ],
)
def test_what_students_type(show, typed, said):
    assert said in answer(show(quiz()), typed)


def test_a_rough_answer_is_not_close_and_an_exact_one_must_be_exact(show):
    page = show(quiz())
    answer(page, *ANSWERS[:7], "2*0.501", "-(6/2)")
    assert answer(page, "-2").startswith("Not yet")
    assert answer(page, "-(3/2)") == "Correct."
    page = show(quiz("a*b", "a=3 b=400"))
    page.reload()
    assert answer(page, "401") != "Correct."
    assert answer(page, "4e2") == "Correct."


def test_what_follows_from_the_digits_on_show_is_right(show):
    page = show(quiz("tanh(x)", "x=4.7"))  # it shows 0.9998, and the derivative is 0.00033
    assert answer(page, "1 - 0.9998^2").startswith("Correct")


def test_hints_for_a_gradient(show):
    page = show(view(two_paths(), quiz=True))
    answer(page, 0.25, 0.25, 1, 0.25, 1, 0.25, 2, 0.5, -3)
    assert "upstream" in answer(page, "-2.75")
    assert "forget a path" in answer(page, "-.75")
    assert answer(page, "-0.5") == "Correct."


def test_each_edge_of_a_square_is_asked_alone(show):
    page = show(quiz("x*x + x", "x=3"))
    answer(page, 1, 1, 1, 1)
    assert "x is used twice, and this is one of its two edges" in answer(page, 6)
    assert "x is used twice" in answer(page, 3, 7)
    assert answer(page, 4, 3, 7) == "Correct."


@pytest.mark.parametrize("size", [(390, 560), (620, 460), (1000, 460)])
def test_all_of_a_long_hint_is_in_view(show, size):
    page = show(quiz("x*x + x", "x=3"))
    page.set_viewport_size(dict(zip(("width", "height"), size)))
    answer(page, 1, 1, 1, 1, 6)
    expect(page.locator("#feedback")).to_be_in_viewport(ratio=1)
    expect(page.locator("#answer")).to_be_in_viewport(ratio=1)


def test_it_works_in_a_notebooks_frame_which_has_no_storage(show):
    frame = show(quiz()._repr_html_()).frame_locator("iframe")
    assert answer(frame, SLOPE) == "Correct."


def test_a_closed_gate_is_not_given_away(show, tmp_path, capsys):
    page = show(quiz("relu(w*x + b)", "w=-3 x=2 b=1"))
    assert not re.search("closed|dead|Findings", on_show(page))
    main(["view", "w*x", "w=-3", "x=2", "--quiz", "-o", str(tmp_path / "quiz.html")])
    assert capsys.readouterr().out == f"Wrote {tmp_path / 'quiz.html'}\n"


def test_a_double_click_is_one_action(show):
    page = show(quiz())
    page.locator("#answer").fill("0.501")
    page.locator("#check").dblclick()
    assert page.locator("#feedback").text_content() == "Correct."
    answer(page, SLOPE)
    go_on(page)
    page.locator("#reveal").dblclick()
    assert page.locator("#progress").text_content() == "Question 4 of 10"


def test_forward_values_are_asked_first(show):
    page = show(quiz(forward=True))
    for name, value in (("w·x", "-6"), ("n", "0.88"), ("o", "0.7064")):
        go_on(page)
        assert not re.search(rf"(?<![\d.]){value}", on_show(page))
        assert answer(page, value) == "Correct."
        assert numbers(page, name)[0] == value
    answer(page, *ANSWERS)
    assert "13 of 13" in page.locator("#score").text_content()
    with pytest.raises(ValueError, match="ask for a quiz as well"):
        view(two_paths(), forward=True)


def test_new_numbers_are_fair_are_kept_and_are_printed(show):
    page, seen = show(quiz("n = w*x + b; o = log(relu(n))", "w=-3 x=2 b=1")), set()
    for _ in range(12):
        press(page, "New numbers")
        w, x, b = (float(numbers(page, name)[0]) for name in "wxb")
        assert w * x + b > 0
        seen.add((w, x, b))
    assert len(seen) > 8
    page.reload()
    slope = 1 / (w * x + b)
    answer(page, slope, slope, 1, slope, 1, slope, 1, slope, x, x * slope, w, w * slope)
    assert "12 of 12" in page.locator("#score").text_content()
    page.emulate_media(media="print")
    assert page.locator(".worksheet .values mn").all_text_contents() == [
        f"{v:g}".replace("-", "−") for v in (w, x, b)
    ]
    printed = [
        float(text.replace("−", "-"))
        for text in page.locator(".key .answers mn").all_text_contents()
    ]
    assert printed == pytest.approx([-math.log(slope), x * slope, w * slope, slope], rel=1e-3)
    expect(page.locator(".key")).to_have_css("break-before", "page")
    expect(page.locator("#app")).to_be_hidden()


def test_an_operation_that_only_python_runs_keeps_its_numbers(show):
    cube = primitive("cube", lambda x: x**3, lambda x: 3 * x * x)
    page = show(view(cube(Value(2.0)), quiz=True, forward=True))
    expect(page.locator("#renumber")).to_be_hidden()
    assert answer(page, 8, 12, 12) == "Correct."


def test_mazurs_network_in_the_textbooks_terms(show):
    """The numbers are from Matt Mazur's "A step by step backpropagation example"."""
    model = nn.MLP(2, [2, 2], activation="sigmoid")
    weights = [0.15, 0.2, 0.35, 0.25, 0.3, 0.35, 0.4, 0.45, 0.6, 0.5, 0.55, 0.6]
    for parameter, weight in zip(model.parameters(), weights):
        parameter.data = weight
    outputs = [each.sigmoid() for each in model([0.05, 0.1])]
    loss = sum((t - o) ** 2 / 2 for t, o in zip([0.01, 0.99], outputs))
    page = show(view(loss, quiz=True, forward=True))
    press(page, "Gradients")
    forward = [0.3775, 0.59327, 0.3925, 0.59688, 1.10591, 0.75137, 1.22492, 0.77293]
    last = [0.138499, 0.082167, 0.082668, -0.038098, -0.022603, -0.022740]
    first = [0.0087714, 0.00043857, 0.00087714, 0.0099543, 0.00049771, 0.00099543]
    for number in forward + last + first:
        go_on(page)
        page.locator(".neuron.now").click()
        shown = on_show(page) + page.locator("#tip").text_content()
        assert f"{number:.4g}" not in shown and not re.search(rf"{number:.3g}(?!\d)", shown)
        assert answer(page, number) == "Correct."
    assert "20 of 20" in page.locator("#score").text_content()


def test_each_sample_of_a_big_network_is_a_quiz_of_its_own(show):
    model = nn.MLP(3, [4, 4, 1], activation="tanh", seed=0)
    X, y = [[2, 3, -1], [3, -1, 0.5], [0.5, 1, 1], [1, 1, -1]], [1, -1, -1, 1]
    page = show(view(sum((model(x) - t) ** 2 for x, t in zip(X, y)), quiz=True))
    assert answer(page, 2 * (model(X[0]).data - 1)) == "Correct."
    page.locator("#sample").select_option("1")
    assert page.locator("#progress").text_content() == "Question 1 of 41"
    assert answer(page, 2 * (model(X[1]).data + 1)) == "Correct."
    expect(page.locator("#switch")).to_be_hidden()
    assert "too big for paper" in page.locator("#paper").text_content()


@pytest.mark.parametrize(
    ("formula", "values", "answers", "said"),
    [
        ("o = tanh(w*x)", "w=0.25 x=2", ["1 - 0.5^2"], "you have put in the operand"),
        ("x*y + x", "x=5 y=2", [1, 1, 3], "counts every path from x"),
        ("x*x + x", "x=3", [1, 1, 1, 1, 3, 4, 3, 6], "forget a path"),
    ],
)
def test_a_wrong_method_is_named_even_where_it_comes_close(show, formula, values, answers, said):
    assert said in answer(show(quiz(formula, values)), *answers)


def test_a_shown_answer_is_named_and_new_numbers_asks_before_it_drops_work(show):
    page = show(quiz())
    go_on(page)
    press(page, "Show")
    assert page.locator("#feedback").text_content() == "∂o/∂n is 0.501."
    for progress in ("Question 2 of 10", "Question 1 of 10"):
        press(page, "New numbers")
        assert page.locator("#progress").text_content() == progress


def test_a_near_miss_that_no_rounding_explains_costs_the_first_try(show):
    page = show(quiz("(x+y)*z", "x=3 y=4 z=8", forward=True))
    assert answer(page, 7, 54).startswith("Not yet")
    assert answer(page, 58).startswith("Not yet")
    answer(page, 56, 8, 8, 7, 7, 1, 8, 1, 8)
    assert page.locator("#score p").text_content() == "You had 9 of 10 right at the first try."


@pytest.mark.parametrize(
    ("values", "answers", "verdict"),
    [
        ("x=3.14 y=4 z=8", ["7.14", "56.8"], "Nearly"),  # 7.1 × 8
        ("x=3.14 y=4 z=8", ["7.14", "56"], "Nearly"),  # 7 × 8
        ("x=3.14 y=4 z=8", ["7.14", "58"], "Not yet"),
        ("x=3 y=4 z=8.14", ["7", "56"], "Not yet"),  # z is given, so there was nothing to round
        ("x=120 y=3 z=2", ["123", "240"], "Not yet"),
        ("x=300 y=100 z=3", ["400", "1205"], "Not yet"),
        ("x=600 y=17 z=2", ["617", "1230"], "Correct"),  # three digits of 1234
    ],
)
def test_a_try_is_free_only_when_rounding_an_earlier_answer_explains_it(
    show, values, answers, verdict
):
    assert answer(show(quiz("(x+y)*z", values, forward=True)), *answers).startswith(verdict)


@pytest.mark.parametrize(
    "act",
    [
        lambda tab: answer(tab, SLOPE),
        lambda tab: press(tab, "Show"),
        lambda tab: press(tab, "New numbers"),
    ],
)
def test_an_older_tab_takes_the_progress_over_and_does_not_erase_it(browser, tmp_path, act):
    address = quiz().save(tmp_path / "quiz.html").as_uri()
    with browser.new_context() as context:
        older, newer = context.new_page(), context.new_page()
        for tab in (older, newer):
            tab.goto(address)
        go_on(older)
        answer(newer, *ANSWERS[:6])
        older.wait_for_function("Object.values(localStorage).join().match(/right/g)?.length == 6")
        act(older)
        assert "another tab" in older.locator("#feedback").text_content()
        assert answer(older, ANSWERS[6]) == "Correct."
        older.reload()
        assert older.locator("#progress").text_content() == "Question 8 of 10"
