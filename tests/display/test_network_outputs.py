"""A sample's own loss and softmax, which the page and the drawing must read off a pass alike."""

import math
import re
from xml.etree import ElementTree

import pytest
from networks import CLASSES, DATA, ENGINES
from pages import as_python, press

import nn
from autograd import draw, exp, log, maximum, total, view

POINTS = [[0.5, -1.0], [1.5, 0.3], [-0.7, 0.8], [-1.2, -0.4]]
LABELS = [1, 0, 1, 0]


def drawn(loss):
    svg = ElementTree.fromstring(draw(loss, network=True).pipe("svg"))
    return [text for each in svg.findall(".//{*}text") if (text := (each.text or "").strip())]


def less_each(terms):
    loss = 0
    for term in terms:
        loss -= term
    return loss


SUBTRACTED = {
    "each term": lambda pairs: less_each(a + b for a, b in pairs),
    "each half of a term": lambda pairs: less_each(x for pair in pairs for x in pair) / 4,
    "the mean": lambda pairs: -sum(a + b for a, b in pairs) / 4,
    "by a factor": lambda pairs: total([a + b for a, b in pairs]) * -0.25,
    "twice": lambda pairs: -less_each(-(a + b) for a, b in pairs),
    "never": lambda pairs: total([-a - b for a, b in pairs]),
}


@pytest.mark.parametrize("way", SUBTRACTED)
def test_a_samples_own_loss_is_minus_log_p_however_it_is_subtracted(show, way):
    model = nn.MLP(2, [2, 1], activation="tanh", init=1.0, seed=1)
    ps = [model(x).sigmoid() for x in POINTS]
    loss = SUBTRACTED[way]([(y * log(p), (1 - y) * log(1 - p)) for p, y in zip(ps, LABELS)])
    wanted = [f"{-math.log(p.data if y else 1 - p.data):.4g}" for p, y in zip(ps, LABELS)]
    texts = drawn(loss)
    assert texts[texts.index("this sample") + 1] == wanted[0]
    page = show(view(loss), "#at=4")
    for sample, own in enumerate(wanted):
        page.get_by_label("Sample").select_option(str(sample))
        assert page.locator(".loss text").all_text_contents()[2:] == ["this sample", own]
        assert f"own loss is {own})" in page.locator("#working").text_content()


def test_a_loss_that_really_is_negative_stays_so(show):
    model = nn.MLP(2, [2, 1], activation="tanh", init=1.0, seed=1)
    terms = [model(x) ** 2 - 50 for x in POINTS]
    wanted = f"{terms[0].data:.4g}"
    assert wanted.startswith("-") and wanted in drawn(total(terms))
    assert show(view(total(terms)), "#at=4").locator(".loss text").last.text_content() == wanted


def by_hand(s):
    powers = [exp(x) for x in s]
    whole = sum(powers)
    return [power / whole for power in powers]


def one_hot(k, classes):
    return [float(j == k) for j in range(classes)]


def mean_loss(own, classes):
    """The loss, and the output sums of each sample as plain numbers."""
    model = nn.MLP(2, [3, classes], activation="tanh", init=1.0, seed=3)
    sums = [model(x) for x in POINTS]
    loss = total([own(s, k) for s, k in zip(sums, LABELS)]) / 4
    return loss, [[x.data for x in s] for s in sums]


def probabilities(s):
    return [math.exp(x) / sum(map(math.exp, s)) for x in s]


def on_outputs(page, classes, selector):
    texts = page.locator(f".diagram {selector}").all_text_contents()[-classes:]
    return [float(text.split()[-1]) for text in texts]


# Each way of writing it, with the factor of p − y and the target of a sample of class 1 in 3.
CROSS_ENTROPIES = {
    "ours": (nn.cross_entropy, 0.25, [0, 1, 0]),
    "by hand": (lambda s, k: -log(by_hand(s)[k]), 0.25, [0, 1, 0]),
    "kept from log 0": (lambda s, k: -log(by_hand(s)[k] + 1e-8), 0.25, [0, 1, 0]),
    "one-hot": (
        lambda s, k: -sum(y * log(p) for y, p in zip(one_hot(k, 3), by_hand(s))),
        0.25,
        [0, 1, 0],
    ),
    "weighted": (lambda s, k: 4 * nn.cross_entropy(s, k), 1, [0, 1, 0]),
    "to maximise": (lambda s, k: log(by_hand(s)[k]), -0.25, [0, 1, 0]),
    "smoothed": (lambda s, k: nn.cross_entropy(s, [0.1, 0.9, 0]), 0.25, [0.1, 0.9, 0]),
}


@pytest.mark.parametrize("way", CROSS_ENTROPIES)
def test_softmax_shows_its_probabilities_and_p_minus_y(show, way):
    own, factor, y = CROSS_ENTROPIES[way]
    loss, sums = mean_loss(own, 3)
    p = probabilities(sums[0])
    deltas = [factor * (a - b) for a, b in zip(p, y)]
    texts = drawn(loss)
    assert [text for text in texts if text.startswith("p ")] == [f"p {x:.2g}" for x in p]
    assert [text for text in texts if text.startswith("y ")] == [f"y {x:g}" for x in y]
    law = "δ = p − y" if factor == 1 else f"δ = {factor} × (p − y)"
    assert any(law in text for text in texts)

    page = show(view(loss), "#at=6")
    assert page.locator(".heading").last.text_content() == "layer1softmax"
    assert not any(page.locator(".note").all_text_contents())
    press(page, "Next")
    assert on_outputs(page, 3, ".out") == pytest.approx(p, rel=0.05)
    assert on_outputs(page, 3, ".note") == y
    for delta in deltas:
        press(page, "Next")
        sides = page.locator(".working > div").first.locator("math").all_text_contents()
        assert "p−y" in sides[1]
        worked = [eval(as_python(side)) for side in sides[2:]]
        assert worked == pytest.approx([delta, delta], rel=0.01)


OTHER_LOSSES = {
    "squared error": lambda s, k: nn.mse(s, one_hot(k, len(s))),
    "squared error of softmax": lambda s, k: nn.mse(nn.softmax(s), one_hot(k, len(s))),
    "no log": lambda s, k: 1 - by_hand(s)[k],
    "softmax twice": lambda s, k: nn.cross_entropy(nn.softmax(s), k),
    "a temperature": lambda s, k: nn.cross_entropy([x / 2 for x in s], k),
    "focal": lambda s, k: (1 - by_hand(s)[k]) ** 2 * nn.cross_entropy(s, k),
    "hinge": lambda s, k: total([maximum(0, 5 + x - s[k]) for x in s if x is not s[k]]),
    "not finite": lambda s, k: nn.cross_entropy(s, k) * math.nan,
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("way", OTHER_LOSSES)
def test_no_other_loss_is_shown_as_softmax(show, way, classes):
    """With two classes, the δs of most of these are equal and opposite, as those of p − y are."""
    loss, _ = mean_loss(OTHER_LOSSES[way], classes)
    assert not any(re.search("softmax|^[py] ", text) for text in drawn(loss))
    page = show(view(loss), f"#at={classes + 4}")
    for sample in ["0", "1", "all"]:
        page.get_by_label("Sample").select_option(sample)
        shown = page.locator(".diagram").text_content() + page.locator("#working").text_content()
        assert "linear" in shown and not re.search(r"softmax|p−y|[py] \d", shown)


def test_a_softmax_in_the_lectures_engine_is_found(show):
    variables = {"view": view, "draw": draw, "__name__": "typed"}
    net = CLASSES.replace("[4, 4, 1]", "[4]")
    exec(
        f"""{ENGINES["lecture"]}{DATA}{net}
last = [([new() for _ in range(4)], new()) for _ in range(2)]
loss, sums = 0, []
for x, y in zip(xs, ys):
    hidden = n.layers[0](x)
    sums.append([sum((w * h for w, h in zip(ws, hidden)), b) for ws, b in last])
    powers = [s.exp() for s in sums[-1]]
    loss = loss - (powers[y > 0] / sum(powers)).log()
page = view(loss)
""",
        variables,
    )
    page = show(variables["page"], "#at=7&sample=2")
    p = probabilities([s.data for s in variables["sums"][1]])
    assert on_outputs(page, 2, ".out") == pytest.approx(p, rel=0.05)
    assert on_outputs(page, 2, ".note") == [1, 0]


def test_the_probabilities_follow_an_edit_even_when_the_net_is_sure(show):
    loss, _ = mean_loss(nn.cross_entropy, 3)
    page = show(view(loss), "#at=9&layer1.n1.b=20")
    sides = page.locator(".working > div").first.locator("math").all_text_contents()
    worked = [eval(as_python(side)) for side in sides[2:]]
    assert on_outputs(page, 3, ".out")[1] == 1
    assert -1e-6 < worked[1] < 0 and worked[0] == pytest.approx(worked[1], rel=0.02)


def test_all_samples_together_show_the_mean_probabilities(show):
    loss, sums = mean_loss(nn.cross_entropy, 3)
    means = [sum(column) / 4 for column in zip(*map(probabilities, sums))]
    page = show(view(loss), "#at=7&sample=all")
    assert on_outputs(page, 3, ".out") == pytest.approx(means, rel=0.05)


def test_ten_classes_have_their_probabilities_beside_them(show):
    loss, sums = mean_loss(nn.cross_entropy, 10)
    p = probabilities(sums[0])
    page = show(view(loss), "#at=14")
    assert on_outputs(page, 10, ".note") == pytest.approx(p, rel=0.05)
    assert page.locator(".note.target").text_content() == f"{p[1]:.2g}"
    assert {f"{x:.2g}" for x in p} <= set(drawn(loss))
