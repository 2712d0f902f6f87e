"""The page when its leaves change, and whether it is true and readable."""

import json
import math
import random
import re
import unicodedata
from pathlib import Path

import pytest
from graphs import random_program, run
from pages import card, field, numbers, page_of, press, retype, two_paths
from playwright.sync_api import expect
from readback import AWKWARD, evaluate, random_formula

from autograd import Value, log, ops, primitive, view
from autograd.analysis.formatting import number
from autograd.cli.main import main
from autograd.compiler.backends import javascript

CIRCUIT = "1/(1+exp(-(w0*x0+w1*x1+w2)))", "w0=2 x0=-1 w1=-3 x1=-2 w2=-3"
PLAIN_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
# MathML as a line of text, with the brackets that its layout stands for.
FLAT = """(panel) => {
  const flat = (e) => {
    const parts = [...e.children].map(flat);
    if (e.localName === "mfrac") return `((${parts[0]})/(${parts[1]}))`;
    return e.localName === "msup" ? `${parts[0]}^(${parts[1]})` : parts.join("") || e.textContent;
  };
  const rows = [...panel.querySelectorAll(".working > div")];
  return rows.map((row) => [...row.querySelectorAll(":scope > math")].map(flat));
}"""


def test_the_generated_operations_give_the_reference_values(show):
    cases = json.loads((Path(__file__).parent.parent / "engine/op_cases.json").read_text())
    wanted = {(ops.TABLE[case["op"]], len(case["args"])) for case in cases}
    source = f"{javascript.float_functions()}\n{javascript.operations(wanted)}".replace(
        "export ", ""
    )
    calls = [[case["op"], [json.dumps(float(x)) for x in case["args"]]] for case in cases]
    found = show("<p>").evaluate(
        f"""(calls) => {{ {source}
        return calls.map(([name, texts]) => {{
          const [{{ value, rule }}, x] = [operations[name], texts.map(Number)];
          return [value(x), ...rule(value(x), x)].map(String);
        }}); }}""",
        calls,
    )
    for case, got in zip(cases, found):
        expected = [float(x) for x in (case["value"], *case["grads"])]
        close = pytest.approx(expected, rel=1e-13, abs=1e-322, nan_ok=True)
        assert [float(x) for x in got] == close, case


@pytest.mark.parametrize("seed", range(12))
def test_an_edited_random_graph_gives_pythons_numbers(show, seed):
    program, point = random_program(seed, smooth=False)
    leaves = [Value(x, label=name) for x, name in zip(point, "abc")]
    page, rng = show(view(run(program, leaves))), random.Random(seed)
    for _ in range(6):
        point = [
            rng.choice([0.0, -1.0, math.inf, math.nan, *[rng.uniform(-3, 3)] * 5]) for _ in "abc"
        ]
        edits = "&".join(f"{name}={json.dumps(x)}" for name, x in zip("abc", point))
        page.evaluate(f"location.hash = 'step=999&{edits}'")
        leaves = [Value(x, label=name) for x, name in zip(point, "abc")]
        (root := run(program, leaves)).backward()
        expect(page.locator("#graph .card .value").last).to_have_text(number(root.data))
        for leaf in leaves:
            if card(page, leaf.label).count():
                expect(card(page, leaf.label).locator(".value")).to_have_text(number(leaf.data))
                shown = float(numbers(page, leaf.label)[1])
                assert shown == pytest.approx(leaf.grad, rel=1e-3, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("formula", "x", "y"),
    [
        *((formula, 1.3, -0.7) for formula in AWKWARD),
        *((f"x*({random_formula(random.Random(seed), 2)})", 1.3, -0.7) for seed in range(8)),
        ("x-y", 1.0001, 1),
        ("x^2", 1e-5, 0),
    ],
)
def test_every_typeset_equation_gives_the_number_beside_it(show, formula, x, y):
    page = show(page_of(formula, f"x={x} y={y}"))
    page.keyboard.press("End")
    cards = page.locator("#graph .card").evaluate_all(
        "cards => cards.map(c => ['.title', '.value'].map(s => c.querySelector(s).textContent))"
    )
    cards = [
        (unicodedata.normalize("NFKC", name), value) for name, value in cards if "²" not in name
    ]
    known = {name: float(value) for name, value in cards if name.isidentifier()} | {"x": x, "y": y}
    checked = 0
    for _ in range(int(page.get_by_role("slider").get_attribute("max"))):
        for _, *sides in page.locator("#working").evaluate(FLAT):
            texts = [side.translate(PLAIN_DIGITS).lstrip("+=") for side in sides]
            for text in texts[:-1]:
                if "∂" not in text and "#" not in text:
                    close = pytest.approx(
                        evaluate(texts[-1], {}), rel=5e-3, abs=2e-3 * ("v" in text)
                    )
                    assert evaluate(text, known) == close, text
                    checked += 1
        page.keyboard.press("ArrowLeft")
    assert checked


def test_an_edit_shows_at_once_keeps_the_step_and_goes_into_the_address(show):
    page = show(page_of("relu(w*x + b)", "w=3 x=2 b=1"), "#step=5")
    card(page, "w").click()
    retype(page, "w", "-4")
    assert numbers(page, "f") == ["0", "1"]
    assert page.locator("#counter").text_content() == "5 / 9"
    assert "the gate is closed" in page.locator("#working").text_content()
    assert "closed gate" in page.locator("#why").text_content()
    assert page.locator("#graph .edge.closed").count() == 1
    assert page.evaluate("location.hash") == "#step=5&node=w&w=-4"
    page.reload()
    expect(field(page, "w")).to_have_value("-4")
    press(page, "Reset")
    assert (numbers(page, "f")[0], page.evaluate("location.hash")) == ("7", "#step=5&node=w")


def test_a_leaf_is_dragged_by_mouse_and_by_keys(show):
    page = show(view(two_paths()))
    box = card(page, "x").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 80, box["y"] + 20, steps=3)
    page.mouse.up()
    assert numbers(page, "x")[0] == "3" and card(page, "x").bounding_box() == box
    expect(page.locator("#why-panel")).to_be_hidden()
    field(page, "x").press("ArrowUp")
    card(page, "x").press("ArrowUp")
    expect(field(page, "x")).to_have_value("3.2")


def test_a_leaf_is_dragged_by_touch(show, browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be sent a moving finger")
    page = show(view(two_paths()))
    box, screen = card(page, "x").bounding_box(), page.context.new_cdp_session(page)
    for kind, along in [("touchStart", 20), ("touchMove", 50), ("touchMove", 80)]:
        finger = {"x": box["x"] + along, "y": box["y"] + 20}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(field(page, "x")).to_have_value("3")


def test_a_local_derivative_that_an_edit_lengthens_is_not_hidden_by_the_cards(show):
    page = show(page_of("y^2", "y=1"), "#step=9&y=-0.004096")
    label, left, right = (
        each.bounding_box() for each in (page.locator(".local"), card(page, "y"), card(page, "f"))
    )
    assert page.locator(".local").text_content() == "-0.008192"
    assert left["x"] + left["width"] - 2 <= label["x"] <= right["x"] + 2 - label["width"]


def test_a_leafs_curve_has_its_tangent_and_a_nudge_bears_the_gradient_out(show):
    page = show(page_of("x^2", "x=3"))
    card(page, "x").click()
    assert page.locator("#curve-title").text_content() == "f against x: slope 6"
    expect(page.locator("#curve .tangent.positive")).to_be_attached()
    press(page, "Nudge")
    assert page.locator("#nudged").text_content().split("\n") == [
        "f changed by 0.0601",
        "gradient × nudge = 6 × 0.01 = 0.06",
    ]


def test_a_nudge_is_small_beside_a_leaf_that_has_become_small(show):
    page = show(page_of("1/x", "x=2"), "#step=9&x=0.00001")
    card(page, "x").click()
    press(page, "Nudge")
    expect(field(page, "x")).to_have_value("1.01e-5")


def test_a_descent_that_blows_up_keeps_its_axis_in_the_plot(show):
    page = show(page_of("x^2", "x=-3"))
    page.get_by_label("Rate").fill("1e30")
    press(page, "Descend", 2)
    top = page.locator("#descent text", has_text="1.44e122")
    assert top.bounding_box()["x"] >= page.locator("#descent").bounding_box()["x"]


def test_the_equation_still_fits_when_why_opens_in_a_presentation(show):
    page = show(page_of("max(x,y)*min(x,2) + abs(x-y)", "x=2 y=2"))
    press(page, "Last")
    press(page, "Present")
    press(page, "Previous")
    card(page, "x").click()
    for each in page.locator("#working math").all():
        expect(each).to_be_in_viewport(ratio=0.99)


def test_descend_moves_the_ticked_leaves_and_says_when_it_overshoots(show):
    page = show(page_of("x^2 + y^2", "x=3 y=1"))
    page.get_by_role("checkbox", name="move y").uncheck()
    press(page, "Descend", 2)
    assert [field(page, name).input_value() for name in "xy"] == ["1.92", "1"]
    assert page.locator("#descent .here").count() == 3
    page.get_by_label("Rate").fill("2")
    press(page, "Descend")
    assert "It rose" in page.locator("#verdict").text_content()


def test_the_page_is_honest_about_its_limits(show):
    x = Value(-1.0)
    page = show(view(log(x)))
    assert "ifs are not taken again" in page.locator("#remark").text_content()
    expect(page.locator("#outdated")).to_be_hidden()
    retype(page, "x", "2")
    expect(page.locator("#outdated")).to_be_visible()


def test_with_an_operation_of_your_own_editing_is_off_and_the_numbers_are_pythons(show):
    x = Value(2.0)
    page = show(view(primitive("cube", lambda t: t**3, lambda t: 3 * t**2)(x)), "#step=9&x=5")
    assert "cube, which only Python can run" in page.locator("#remark").text_content()
    assert page.get_by_role("spinbutton").count() == 0 and numbers(page, "x") == ["2", "12"]


def test_the_sigmoid_circuit_can_be_read_from_the_back_of_the_room(show):
    page = show(page_of(*CIRCUIT))
    card(page, "w₀").click()
    for _ in range(21):
        page.keyboard.press("ArrowRight")
        assert (
            page.locator("#working math").first.evaluate("m => getComputedStyle(m).fontSize")
            == "28px"
        )
    sizes = "all => all.map(t => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"
    assert min(page.locator("#graph :is(.value, .grad, .edge text)").evaluate_all(sizes)) >= 18
    for each in page.locator("#graph .card").all():
        expect(each).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#near")).to_be_hidden()


def test_a_long_formula_opens_on_its_root_and_keeps_its_inputs(show):
    page = show(page_of(" + ".join(f"sin({k}x)*y" for k in range(2, 22)), "x=1 y=2"))
    expect(card(page, "f")).to_be_in_viewport(ratio=0.99)
    assert [numbers(page, name)[0] for name in "xy"] == ["1", "2"]


def test_a_scripts_missing_zero_grad_is_seen_first_and_leads_to_its_backward(show, tmp_path):
    script = "from autograd import Value\nw = Value(3.0)\nfor _ in range(2):\n"
    (tmp_path / "t.py").write_text(script + "    loss = w * w\n    loss.backward()\n")
    main(["view", str(tmp_path / "t.py"), "--call", "2", "-o", str(tmp_path / "t.html")])
    page = show((tmp_path / "t.html").read_text(encoding="utf-8"))
    page.set_viewport_size({"width": 390, "height": 700})
    assert "call 2 of backward(), at t.py:5" in page.locator("#remark").text_content()
    assert (
        "is 6 before backward() has run. This pass gives 6, so it will become 12"
        in page.locator("#findings").text_content()
    )
    expect(link := page.get_by_role("link", name="Problem (accumulated)")).to_be_in_viewport()
    link.click()
    assert page.locator("#source mark").text_content() == "loss.backward()"
    expect(page.locator("#source mark")).to_be_in_viewport()


def test_on_a_phone_a_clicked_path_stays_lit_beside_its_graph(show):
    page = show(page_of(*CIRCUIT), "#step=21")
    page.set_viewport_size({"width": 390, "height": 700})
    card(page, "w₀").dispatch_event("click")
    page.locator(".path").click()
    page.mouse.move(0, 0)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".path")).to_be_in_viewport()
    assert page.locator(".card.lit").count() == 8
    expect(page.locator(".card.lit").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("#step").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_space_opens_why_and_escape_closes_it(show):
    page = show(view(two_paths()))
    card(page, "h").press("Space")
    expect(page.locator("#why-title")).to_be_focused()
    assert page.locator("#play").text_content() == "Play"
    page.keyboard.press("Escape")
    expect(page.locator("#why-panel")).to_be_hidden()
    expect(card(page, "h")).to_be_focused()


def test_the_address_changes_less_often_than_safari_allows_and_ends_up_right(show):
    page = show(page_of("+".join(["x*y"] * 40), "x=1 y=2"))
    calls = page.evaluate("""() => {
      let calls = 0;
      const replace = history.replaceState.bind(history);
      history.replaceState = (...given) => { calls++; replace(...given); };
      for (let n = 0; n < 150; n++) document.getElementById("next").click();
      return calls;
    }""")
    assert calls <= 60
    page.wait_for_function("() => location.hash === '#step=150'")


def test_a_notebooks_frame_is_one_line_of_ascii_with_the_desktop_layout(show):
    made = view(two_paths())
    assert made._repr_html_().isascii() and "\n" not in made._repr_html_()
    assert made._repr_png_().startswith(b"\x89PNG")
    page = show(f"<div style='width:728px'>{made._repr_html_()}</div>")
    page.set_viewport_size({"width": 1000, "height": 650})
    assert page.locator("iframe").bounding_box()["height"] < 560
    inside = page.frame_locator("iframe").locator("html")
    expect(inside.locator("#counter")).to_have_text("0 / 9")
    assert inside.evaluate(
        "e => e.scrollHeight <= e.clientHeight && e.scrollWidth <= e.clientWidth"
    )


def test_open_writes_where_a_confined_browser_can_read_and_says_where(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    file = view(two_paths()).open()
    assert file.parent == tmp_path / "stepgrad-pages" and str(file) in capsys.readouterr().out


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("1,5", "1.5"), ("1/2", "0.5"), ("0,05", "0.05"), ("−2²", "-4"), ("1,000.5", "1001")],
)
def test_a_leafs_field_reads_numbers_as_the_quiz_does(show, typed, meant):
    page = show(page_of("y = x + 0", "x=3"), "#step=99")
    retype(page, "x", typed)
    assert field(page, "x").input_value() == typed
    page.keyboard.press("Tab")
    assert numbers(page, "y")[0] == meant


@pytest.mark.parametrize(("typed", "said"), [("1,500", "1.500 or 1500"), ("1 2", "Type a number")])
def test_a_leaf_whose_field_cannot_be_read_keeps_its_number_and_says_why(show, typed, said):
    page = show(page_of("y = x + 0", "x=3"), "#step=99")
    retype(page, "x", typed)
    page.keyboard.press("Enter")
    assert (numbers(page, "y")[0], field(page, "x").input_value()) == ("3", "3")
    assert re.search(f"{said}.* x is still 3", page.locator("#misread").inner_text())


def test_the_rate_reads_numbers_as_the_quiz_does(show):
    page = show(page_of("y = 2 * x", "x=3"))
    for typed, after in (("0,05", "2.9"), ("1/2", "1.9"), ("1,500", "1.9")):
        page.get_by_label("Rate").fill("")
        page.keyboard.type(typed)
        press(page, "Descend")
        assert field(page, "x").input_value() == after
    assert "The Rate cannot be read. That comma" in page.locator("#misread").inner_text()
