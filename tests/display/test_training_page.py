"""The training page, from its loss curve down to one edge."""

import math

import pytest
from pages import card, press
from playwright.sync_api import expect

import nn
from autograd import Value, primitive, watch

DATA = [([0, 1], 1), ([1, 0], 1), ([1, 1], 0), ([0, 0], 0)]
# The colour of a picture's pixel, a share of the way across and down.
PIXEL = """async (element, [across, down]) => {
  const image = Object.assign(new Image(), { src: element.getAttribute("href") });
  await image.decode();
  const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
  pen.drawImage(image, 0, 0);
  return [...pen.getImageData(across * image.width, down * image.height, 1, 1).data];
}"""


def xor(steps=200, batch=lambda step: DATA, activation="tanh", sign=1):
    """With each step's weights and gradients, as the loop itself saw them."""
    model, seen = nn.MLP(2, [3, 1], activation=activation, init=1.0, seed=1), []
    weights = [w for layer in model.layers for neuron in layer.neurons for w in neuron.w]
    with watch() as run:
        for step in range(steps):
            loss = sum((model(x) - y) ** 2 for x, y in batch(step))
            model.zero_grad()
            loss.backward()
            seen.append([(w.data, w.grad) for w in weights])
            for p in model.parameters():
                p.data -= sign * 0.05 * p.grad
    return run, seen


def labels(page):
    return [float(text) for text in page.locator(".weight text").all_text_contents()]


def test_the_curve_scrubs_to_each_steps_weights_gradients_and_updates(show):
    run, seen = xor()
    page = show(run)
    box = page.locator("#loss-curve").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 3, box["y"] + 30)
    step = int(page.locator("#moment").text_content().split()[1]) - 1
    assert 50 < step < 70
    assert float(page.locator("#moment").text_content().split()[-1]) == pytest.approx(
        run.loss[step], rel=1e-3
    )
    assert labels(page) == pytest.approx([w for w, _ in seen[step]], rel=0.05)
    press(page, "Gradients")
    assert labels(page) == pytest.approx([g for _, g in seen[step]], rel=0.05)
    press(page, "Updates")
    page.keyboard.press("ArrowRight")
    page.reload()
    assert labels(page) == pytest.approx([-0.05 * g for _, g in seen[step + 1]], rel=0.05)
    press(page, "Play")
    # Playing ends at the last frame. Any frame on the way could pass between two looks.
    expect(page.locator("#moment")).to_contain_text("after the last step", timeout=60_000)


def test_a_step_opens_down_to_one_edge_with_that_steps_gradient_and_back_returns(show):
    run, seen = xor()
    page = show(run, "#frame=30")
    card(page, "layer0.n1.w0").click()
    assert float(page.locator("#weight-now").text_content()) == pytest.approx(
        seen[30][2][0], rel=1e-3
    )
    press(page, "Step through this pass")
    assert "weights of step 31." in page.locator("#remark").text_content()
    shown = float(page.locator("#why math").last.text_content().lstrip("="))
    assert shown == pytest.approx(seen[30][2][1], rel=1e-3)
    page.locator(".path").click()
    assert "This is δ · x" in page.locator("#step-title").text_content()
    press(page, "Back to the run")
    assert page.locator("#moment").text_content().startswith("step 31")
    page.go_back()
    expect(page.locator("#close-scope")).to_have_text("Close MLP.layer0.n1")


def test_the_boundary_agrees_with_the_trained_net_and_has_all_the_batches_points(show):
    page = show(xor(1600, batch=lambda step: [DATA[step % 4]])[0])
    assert page.locator("#figures .point").count() == 4
    for (x1, x2), target in DATA:
        at = [(x1 + 0.15) / 1.3, (1.15 - x2) / 1.3]
        red, _, blue, _ = page.locator("#figures image").evaluate(PIXEL, at)
        assert (blue > red) == bool(target)
    assert page.locator(".tiles[href]").count() == 2
    press(page, "Step through this pass")
    assert "on the samples of step 1" in page.locator("#remark").text_content()


def test_a_line_fit_shows_its_curve_and_its_path_over_the_loss(show):
    w, b = Value(-1.0), Value(3.0)
    with watch() as run:
        for _ in range(200):
            loss = sum((w * x + b - (2 * x - 1)) ** 2 for x in (0, 1, 2)) / 3
            w.grad = b.grad = 0.0
            loss.backward()
            w.data, b.data = w.data - 0.2 * w.grad, b.data - 0.2 * b.grad
    page = show(run)
    line = page.locator(".fitted").get_attribute("d")[1:].split("L")
    drawn = [tuple(map(float, point.split(","))) for point in line]
    for point in page.locator("#figures .point").all():
        centre = [float(point.get_attribute(name)) for name in ("cx", "cy")]
        assert min(math.dist(centre, each) for each in drawn) < 2
    assert page.locator(".trail:not(.ahead)").get_attribute("d").count("L") == 200
    page.keyboard.press("Home")
    assert page.locator(".trail:not(.ahead)").get_attribute("d").count("L") == 0


def test_a_finding_is_marked_and_a_run_that_blows_up_still_has_a_page(show):
    page = show(xor(2000, sign=-1)[0])
    expect(page.locator("#run-findings")).to_contain_text("Problem (ascending)")
    assert "p.data -= sign" in page.locator("#run-findings code").text_content()
    assert page.locator("#loss-curve .flag.problem").count() == 1
    page.locator("#run-findings button").click()
    assert page.locator("#moment").text_content().startswith("step 1\n")


def test_with_an_operation_of_your_own_the_weights_show_and_the_pass_is_the_first(show):
    squash = primitive("squash", lambda s: s / (1 + abs(s)), lambda s: 1 / (1 + abs(s)) ** 2)
    run, seen = xor(activation=squash)
    page = show(run, "#frame=50")
    assert labels(page) == pytest.approx([w for w, _ in seen[50]], rel=0.05)
    press(page, "Step through this pass")
    assert "the pass of step 1." in page.locator("#remark").text_content()
    assert labels(page) == pytest.approx([w for w, _ in seen[0]], rel=0.05)


def test_a_run_shows_in_a_notebook_and_on_a_phone(show):
    run = xor()[0]
    inside = show(run._repr_html_()).frame_locator("iframe")
    expect(inside.locator("#moment")).to_contain_text("after the last step")
    page = show(run)
    page.set_viewport_size({"width": 390, "height": 700})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
