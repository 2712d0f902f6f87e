"""The network view, and finding one's way among scopes, samples and instances."""

import math
import re
from xml.etree import ElementTree

import pytest
from networks import AS_VALUES, CLASSES, DATA, ENGINES, LECTURE_NET, SUMMED
from pages import as_python, card, field, numbers, press, retype
from playwright.sync_api import expect

import nn
from autograd import Value, draw, scope, tanh, total, view
from autograd.cli.main import main

XOR = [([0, 1], 1), ([1, 0], 1), ([1, 1], 0), ([0, 0], 0)]
SIZES = "all => all.map(t => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"


def xor(activation="tanh", penalty=0):
    model = nn.MLP(2, [2, 1], activation=activation, init=1.0, seed=1)
    loss = total([(model(x) - y) ** 2 for x, y in XOR])
    return model, loss + penalty * nn.l2(model.parameters()) if penalty else loss


def by_hand(model, x, y):
    """The textbook's formulas for a 2-2-1 tanh net: s, out and δ of each neuron."""
    hidden, (last,) = (layer.neurons for layer in model.layers)
    s = [n.w[0].data * x[0] + n.w[1].data * x[1] + n.b.data for n in hidden]
    out = sum(w.data * math.tanh(each) for w, each in zip(last.w, s)) + last.b.data
    delta = 2 * (out - y)
    rows = [(t, math.tanh(t), (1 - math.tanh(t) ** 2) * w.data * delta) for t, w in zip(s, last.w)]
    return [*rows, (out, out, delta)]


def on_neurons(page):
    texts = page.locator(".neuron :is(.sum, .out, .delta)").all_text_contents()
    return [float(text.split()[-1]) if text else None for text in texts]


def about(rows):
    return pytest.approx([x for row in rows for x in row], rel=0.05)


def script_page(show, tmp_path, source, fragment=""):
    (tmp_path / "net.py").write_text(source, encoding="utf-8")
    main(["view", str(tmp_path / "net.py"), "-o", str(tmp_path / "net.html")])
    return show(type("Saved", (), {"save": (tmp_path / "net.html").rename})(), fragment)


def test_a_network_opens_on_its_picture_and_fills_in_as_the_textbook_does(show):
    model, loss = xor()
    page = show(view(loss))
    assert on_neurons(page) == [None] * 9
    press(page, "Next", 3)
    assert on_neurons(page)[2::3] == [None] * 3
    press(page, "Last")
    assert on_neurons(page) == about(by_hand(model, *XOR[0]))
    page.get_by_label("Sample").select_option(label="sample 3: (1, 1) → 0")
    assert on_neurons(page) == about(by_hand(model, *XOR[2]))
    page.get_by_label("Sample").select_option("all")
    summed = [sum(by_hand(model, *sample)[n][2] for sample in XOR) for n in range(3)]
    assert on_neurons(page)[2::3] == about([summed])


def test_the_switch_shows_a_samples_gradients_or_the_whole(show):
    model, loss = xor(penalty=0.5)
    page = show(view(loss), "#at=0&sample=3")
    weights = [w for layer in model.layers for n in layer.neurons for w in n.w]

    def labels():
        return list(map(float, page.locator(".weight text").all_text_contents()))

    assert labels() == about([[w.data for w in weights]])
    assert page.locator(".weight.negative").count() == sum(w.data < 0 for w in weights)
    press(page, "Gradients")
    (_, h0, d0), (_, h1, d1), (*_, delta) = by_hand(model, *XOR[2])
    assert labels() == about([[d0, d0, d1, d1, delta * h0, delta * h1]])
    page.get_by_label("Sample").select_option("all")
    loss.backward()
    assert labels() == about([[w.grad for w in weights]])


@pytest.mark.parametrize("activation", ["tanh", "relu", lambda s: 1 / (1 + (-s).exp())])
@pytest.mark.parametrize("sample", ["2", "all"])
def test_each_equations_numbers_give_its_result(show, activation, sample):
    model = nn.MLP(2, [3, 2, 1], activation=activation, init=1.0, seed=2)
    hidden = [model.layers[0](x) for x, _ in XOR]
    outs = [model.layers[2](model.layers[1](h)) for h in hidden]
    loss = total([(out - y) ** 2 + 0.3 * h[0] for out, h, (_, y) in zip(outs, hidden, XOR)])
    page = show(view(loss + 0.1 * nn.l2(model.parameters())), f"#at=0&sample={sample}")
    checked = 0
    for _ in range(13):
        press(page, "Next")
        for row in page.locator(".working > div").all():
            sides = [as_python(side) for side in row.locator("math").all_text_contents()]
            for side in sides[1:-1]:
                if re.fullmatch(r"[-+*().e\d]+", side):
                    worked = eval(side)
                    assert worked == pytest.approx(float(sides[-1]), rel=0.03, abs=0.01), sides
                    checked += 1
    assert checked >= 6


def test_stepping_by_layer_takes_a_layer_at_once(show):
    page = show(view(xor()[1]))
    page.get_by_label("Step by").select_option("layer")
    lit = []
    for _ in range(5):
        press(page, "Next")
        lit.append(page.locator(".neuron.now").count())
    assert lit == [2, 1, 0, 1, 2]


def test_a_neuron_opens_on_the_matching_step_of_the_chain_rule(show, tmp_path):
    page = script_page(show, tmp_path, LECTURE_NET, "#at=13&sample=2")
    assert page.locator("#step-title").text_content() == "Backward: n.layers[1].neurons[1]"
    delta = on_neurons(page)[5 * 3 + 2]
    press(page, "n.layers[1].neurons[1]: open")
    assert "This is δ = f′(s) · Σ w δ" in page.locator("#step-title").text_content()
    assert float(numbers(page, "act#15")[1]) == pytest.approx(delta, rel=0.05)
    titles = []
    for _ in range(16):
        press(page, "Next")
        titles.append(page.locator("#step-title").text_content())
        expect(page.locator("#near")).to_be_hidden()
    assert sum(title.endswith("This is δ · x.") for title in titles) == 4
    page.get_by_label("Sample").select_option("3")
    expect(card(page, "act#33")).to_be_attached()
    page.keyboard.press("Escape")
    assert page.locator("#step-title").text_content() == "Backward: n.layers[1].neurons[1]"


@pytest.mark.parametrize("engine", ["ours", "lecture"])
@pytest.mark.parametrize("data", ["", AS_VALUES], ids=["numbers", "Values"])
def test_an_edited_input_and_weight_give_what_python_gives(show, engine, data):
    def loss_after(change):
        variables = {"view": view, "__name__": "typed"}
        exec(
            f"{ENGINES[engine]}{DATA}{CLASSES}{change}\n{data}{SUMMED}page = view(loss)", variables
        )
        return variables

    page = show(loss_after("")["page"], "#at=19&sample=2")
    page.locator(".input").nth(1).click()
    page.get_by_role("spinbutton").first.fill("0.25")
    card(page, "n.layers[1].neurons[0].w[3]").click()
    retype(page, "n.layers[1].neurons[0].w[3]", "2")
    changed = loss_after("xs[1][1], n.layers[1].neurons[0].w[3].data = 0.25, 2.0")["loss"]
    for _ in ("now", "after a reload"):
        shown = float(page.locator(".loss .amount").first.text_content())
        assert shown == pytest.approx(changed.data, rel=1e-3)
        assert (
            page.locator("#sample option").nth(2).text_content() == "sample 2: (3, 0.25, 0.5) → -1"
        )
        page.reload()


def test_dead_and_saturated_neurons_are_marked_until_an_edit_revives_them(show):
    for activation, word in [("relu", "dead"), ("tanh", "saturated")]:
        model = nn.MLP(2, [2, 1], activation=activation, init=1.0, seed=1)
        model.layers[0].neurons[1].b.data = -20
        page = show(view(total([model(x) for x, _ in XOR])))
        page.reload()
        assert page.locator(".mark").all_text_contents() == ["", word, ""]
        page.evaluate("location.hash = 'layer0.n1.b=1'")
        expect(page.locator(".neuron.flat")).to_have_count(0)
        page.evaluate("location.hash = ''")


@pytest.mark.parametrize(
    ("sizes", "least"),
    [([2, 2, 1], 16), ([3, 4, 4, 1], 14), ([2, 16, 16, 1], 14), ([64, 32, 10], 14)],
)
def test_it_fits_one_screen(show, sizes, least):
    model = nn.MLP(sizes[0], sizes[1:], activation="tanh", seed=0)
    page = show(view(total([nn.mse(model([k] * sizes[0]), [0] * sizes[-1]) for k in (0.1, 0.2)])))
    press(page, "Last")
    expect(page.locator(".diagram")).to_be_in_viewport(ratio=0.999)
    assert min(page.locator(".diagram text:not(.mark)").evaluate_all(SIZES)) >= least
    assert page.locator(".map").count() == 2 * (sizes[0] == 64)
    page.locator(".neuron").first.hover()
    assert "δ = " in page.locator("#tip").text_content()


def test_a_heat_maps_cell_is_its_weight(show):
    model = nn.MLP(30, [2, 1], seed=0)
    page = show(view(model([1] * 30)))
    box = page.locator(".map image").bounding_box()
    page.mouse.click(box["x"] + box["width"] * 7.5 / 30, box["y"] + box["height"] * 0.75)
    typed = field(page, "layer0.n1.w7").input_value()
    assert float(typed) == pytest.approx(model.layers[0].neurons[1].w[7].data)


def test_why_splits_by_sample_then_by_path_and_a_row_leads_to_its_step(show):
    model, loss = xor(penalty=0.5)
    page = show(view(loss))
    card(page, "layer0.n1.w0").click()
    shares = [by_hand(model, x, y)[1][2] * x[0] for x, y in XOR]
    shown = list(map(float, page.locator(".share b").all_text_contents()))
    assert shown == pytest.approx([*shares, model.layers[0].neurons[1].w[0].data], rel=1e-3)
    page.locator(".share", has_text="sample 3: (1, 1) → 0").click()
    assert page.locator("#step-title").text_content() == "Backward: layer0.n1"
    assert [float(x) for x in page.locator(".path b").all_text_contents()] == [shown[2]]
    page.locator(".path").click()
    assert "from s#3 to w0" in page.locator("#step-title").text_content()


def steps_in_scopes():
    w, h, states = Value(0.99), Value(0.5), []
    for t in range(200):
        with scope(f"step{t}"):
            h = tanh(w * h + 0.01)
        states.append(h.data)
    return h, states


def test_a_loops_gradient_is_a_chart_whose_bars_lead_to_their_steps(show):
    page = show(view(steps_in_scopes()[0]))
    card(page, "w").click()
    assert page.locator(".bar").count() == 200
    page.locator(".bar").nth(149).dispatch_event("click")
    expect(page.locator("#close-scope")).to_have_text("Close step149")
    assert page.locator("#step-title").text_content() == "Backward: from (w·h)#150 to w"


def test_a_merged_card_shows_one_instance_after_another(show):
    x, seen = Value(0.5), []
    for _ in range(100):
        x = tanh(x * 1.5)
        seen.append(x.data)
    page = show(view(x), "#step=9999")
    merged = page.locator(".card", has_text="of 99")
    merged.get_by_role("button", name="Next instance").click()
    assert merged.locator(".title").text_content() == "x#3"
    assert float(merged.locator(".value").text_content()) == pytest.approx(seen[1], rel=1e-3)
    for _ in range(2):
        merged.get_by_role("button", name="Previous instance").click()
    assert merged.locator(".which").text_content() == "99 of 99"


def test_every_scope_opens_and_back_and_reload_keep_it(show):
    root, states = steps_in_scopes()
    page = show(view(root), "#step=9999")
    page.get_by_role("searchbox").fill("step17")
    assert page.locator("#matches button").count() == 11
    page.locator("#stage").click(position={"x": 5, "y": 5})
    assert page.locator("#matches button").count() == 0
    page.get_by_role("searchbox").fill("step173")
    page.keyboard.press("Enter")
    press(page, "Next scope of this kind")
    card(page, "h#176").click()
    page.reload()
    expect(page.locator("#close-scope")).to_have_text("Close step174")
    assert float(page.locator(".card.chosen .value").text_content()) == pytest.approx(
        states[174], rel=1e-3
    )
    page.go_back()
    expect(page.locator("#close-scope")).to_have_text("Close step173")
    page.go_back()
    expect(page.locator("#close-scope")).to_be_hidden()


def test_the_last_of_forty_neurons_opens_and_closing_a_layer_opens_no_other(show):
    page = show(view(nn.MLP(2, [40, 40, 1], seed=0)([1, 2])), "#step=0")
    card(page, "layer0").click()
    press(page, "Close MLP.layer0")
    card(page, "layer1").click()
    page.locator(".card.group").get_by_role("button", name="Previous instance").click()
    card(page, "n39").click()
    press(page, "Close MLP.layer1.n39")
    press(page, "Close MLP.layer1")
    expect(page.locator("#close-scope")).to_be_hidden()


def test_users_text_stays_text_in_the_network(show, odd_label):
    weights = {odd_label: [[Value(0.5), Value(-1.0)], [Value(2.0), Value(0.3)]]}
    x = [Value(1.0, label=odd_label), Value(2.0, label="x")]
    hidden = [
        tanh(row[0] * x[0] + row[1] * x[1] + Value(math.sin(row[0].data)))
        for row in weights[odd_label]
    ]
    root = hidden[0] * hidden[1]
    assert page_texts(show(view(root)))[0] == odd_label.replace("[red]&amp;\\", "[red]&amp…")
    assert any(odd_label[:8] in text for text in drawn(draw(root, network=True)))


def page_texts(page):
    return page.locator(".input .name").all_text_contents()


def drawn(drawing):
    svg = ElementTree.fromstring(drawing.pipe("svg"))
    return [text for each in svg.findall(".//{*}text") if (text := (each.text or "").strip())]


def test_the_drawing_has_the_same_numbers_and_no_delta_before_backward():
    model, loss = xor()
    rows = by_hand(model, *XOR[0])
    deltas = {f"{delta:.2g}" for *_, delta in rows}
    before = set(drawn(draw(loss, network=True)))
    assert {f"{x:.3g}" for row in rows for x in row[:2]} <= before and not deltas & before
    loss.backward()
    assert deltas <= set(drawn(draw(loss, network=True)))


def test_the_command_draws_a_network_and_its_slides(tmp_path, capsys):
    (tmp_path / "net.py").write_text(LECTURE_NET, encoding="utf-8")
    command = ["draw", str(tmp_path / "net.py"), "--network", "-o", str(tmp_path / "out/n.svg")]
    assert main([*command, "--steps"]) == 0
    slides = [file.read_text("utf-8") for file in sorted((tmp_path / "out").iterdir())]
    assert len(slides) == 8 and all("n.layers[1]" in slide for slide in slides)
    assert len({re.search('viewBox="[^"]*"', slide)[0] for slide in slides}) == 1
    assert main(["draw", "x*x", "x=1", "--network"]) == 2
    assert "holds no network" in capsys.readouterr().err


def test_a_clicked_weight_takes_typing_and_back_keeps_the_edit(show):
    page = show(view(xor()[1]), "#at=0&sample=all")
    press(page, "layer1.n0: open")
    card(page, "b").click()
    retype(page, "layer1.n0.b", "3")
    page.go_back()
    expect(page.locator(".bias text").last).to_have_text("b 3")
    expect(page.get_by_label("Sample")).to_have_value("all")
    card(page, "layer0.n0.w0").click()
    page.keyboard.type("2")
    assert page.locator(".weight text").first.text_content() == "2"


def test_after_an_update_the_picture_has_the_weights_of_its_pass():
    model, loss = xor()
    before = set(drawn(draw(loss, network=True)))
    for p in model.parameters():
        p.data += 1
    assert set(drawn(draw(loss, network=True))) == before
