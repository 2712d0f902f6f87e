"""The page, as it steps through the recorded numbers."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from pages import card, numbers, press, two_paths
from playwright.sync_api import expect

from autograd import Value, log, scope, tanh, total, view
from autograd.display.page import assembly
from nn import MLP


def test_no_two_scripts_declare_one_name():
    """They share one scope, in which a second function would replace the first in silence."""
    scripts = (file.read_text("utf-8") for file in Path(assembly.__file__).parent.rglob("*.js"))
    declared = re.findall(r"(?m)^(?:export )?(?:function|class|const|let) (\w+)", "".join(scripts))
    assert len(declared) > 300 and [x for x, n in Counter(declared).items() if n > 1] == []


def test_numbers_appear_and_vanish_with_the_steps(show):
    page = show(view(two_paths()))
    assert (numbers(page, "x"), numbers(page, "h")) == (["2", ""], ["", ""])
    press(page, "Next")
    assert numbers(page, "h") == ["-6", ""]
    assert page.locator("#source mark").text_content() == "w * x"
    press(page, "Next", 6)
    assert numbers(page, "x") == ["2", "0.25 +…"]
    press(page, "Last")
    assert numbers(page, "x") == ["2", "-0.5"]
    assert "0.25×(−3)=−0.75" in page.locator("#working").text_content()
    assert "Upstream 0.25 times local -3 is -0.75" in page.locator("#announcer").text_content()
    press(page, "Previous", 3)
    assert numbers(page, "x") == ["2", ""]
    press(page, "First")
    assert numbers(page, "h") == ["", ""]


def test_the_gradients_on_screen_are_backwards(show):
    model = MLP(2, [2, 1], activation="tanh", seed=3)
    loss = (model([0.5, -1]) - 1) ** 2
    page = show(view(loss), "#step=0")
    loss.backward()
    page.keyboard.press("End")
    for name, p in model.named_parameters():
        assert list(map(float, numbers(page, name))) == pytest.approx([p.data, p.grad], rel=1e-3)


def test_keys_scrubber_play_and_address_agree(show):
    page = show(view(two_paths()), "#step=5")
    for key, step in [("ArrowRight", 6), ("ArrowLeft", 5), ("End", 9), ("Home", 0), ("Space", 1)]:
        page.keyboard.press(key)
        assert page.evaluate("location.hash") == f"#step={step}"
    expect(page.locator("#counter")).to_have_text("2 / 9")
    press(page, "Pause")
    page.get_by_role("slider").fill("7")
    page.wait_for_url("**#step=7")


def test_a_node_tells_why_and_a_path_lights_up(show):
    page = show(view(two_paths()))
    card(page, "x").press("Enter")
    assert page.locator(".path b").all_text_contents() == ["-0.75", "0.25"]
    page.locator(".path").last.hover()
    assert sorted(page.locator(".card.lit .title").all_text_contents()) == ["x", "y", "z"]


def test_a_finding_marks_its_origin_and_links_to_its_step(show):
    x = Value(1.0)
    bad = log(x - 2)
    page = show(view(bad * x))
    assert page.locator("#graph .origin .title").all_text_contents() == ["bad"]
    page.get_by_role("link", name="Problem (nan)").click()
    assert page.locator("#step-title").text_content() == "Forward: compute bad"


def test_a_big_graph_opens_skips_and_is_searched(show, moons_loss):
    page = show(view(moons_loss), "#step=1")
    press(page, "Skip to the next scope")
    assert page.locator("#counter").text_content().startswith("MLP.layer1 · 33 /")
    card(page, "layer1").click()
    expect(card(page, "n15")).to_be_attached()
    press(page, "Close MLP.layer1")
    page.get_by_role("searchbox").fill("layer1.n3.w2")
    page.keyboard.press("Enter")
    expect(page.locator("#close-scope")).to_have_text("Close MLP.layer1.n3")
    assert page.locator("#graph .card.chosen .title").text_content() == "w2"
    page.locator("#scrubber").fill(page.locator("#scrubber").get_attribute("max"))
    moons_loss.backward()
    weight = moons_loss.operands[1].operands[1].operands[48 + 3 * 17 + 2]
    shown = page.locator("#why math").last.text_content().lstrip("=")
    assert float(shown) == pytest.approx(weight.grad, rel=1e-3)


def test_the_view_follows_the_step_on_a_phone(show):
    page = show(view(tanh(tanh(tanh(two_paths())))))
    page.set_viewport_size({"width": 390, "height": 800})
    for _ in range(6):
        press(page, "Next")
        expect(page.locator("#graph .card.now")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_labels_stay_text(show, odd_label):
    with scope(odd_label):
        y = -Value(1.0, label=odd_label)  # <!-- </script><img src=x>
    page = show(view(y), "#step=3")
    assert page.locator("#graph .leaf .title").text_content() == odd_label
    assert page.locator("#graph .box").text_content() == odd_label
    assert odd_label in page.locator("#working mi").all_text_contents()
    assert "</script><img src=x>" in page.locator("#source").text_content()


def test_a_lone_leaf_has_a_page(show):
    page = show(view(Value(2.0, label="x")))
    press(page, "Last")
    assert numbers(page, "x") == ["2", "1"]


def test_two_pages_in_one_notebook_keep_apart(show):
    page = show(view(two_paths())._repr_html_() * 2)
    first, second = (page.frame_locator("iframe").nth(n) for n in (0, 1))
    press(first, "Last")
    assert [f.locator("#counter").text_content() for f in (first, second)] == ["9 / 9", "0 / 9"]
    expect(page.locator("img").first).to_be_hidden()
    wrap = "frame => { const p = document.createElement('p'); frame.before(p); p.append(frame); }"
    page.locator("iframe").first.evaluate(wrap)  # as marimo does
    expect(page.locator("img").first).to_be_hidden()
    page.locator("iframe").first.evaluate("frame => frame.remove()")
    expect(page.locator("img").first).to_be_visible()


def test_the_file_holds_no_folder_and_no_other_source(tmp_path):
    text = view(two_paths()).save(tmp_path / "page.html").read_text(encoding="utf-8")
    assert "h = w * x" in text and "pages.py" in text
    assert (
        os.path.dirname(os.path.dirname(__file__)) not in text and "Positions: 1 to 3" not in text
    )


def test_too_big_a_graph_is_refused_with_a_way_forward():
    x = Value(1.0)
    with pytest.raises(ValueError, match=r"up to 200 steps.*View a part"):
        view(sum([x] * 200), quiz=True)
    with pytest.raises(ValueError, match="up to 1,500,000 steps"):
        view(total([x] * 1_500_001))


def test_the_command_succeeds_with_no_display(tmp_path):
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    command = [sys.executable, "-m", "autograd", "view", "x^2", "x=3"]
    output = subprocess.check_output(
        command, cwd=tmp_path, env=environment | {"BROWSER": "true"}, encoding="utf-8"
    )
    assert str(tmp_path / "stepgrad.html") in output
    assert (tmp_path / "stepgrad.html").stat().st_size > 10_000
