"""Derivations are read back and worked out, and a real TeX compiles all that we write."""

import math
import random
import re
import subprocess

import micrograd.engine
import numpy as np
import pypdf
import pytest
from array_graphs import classifier
from array_programs import CALLS, ours, weighted_sum
from IPython.core.formatters import DisplayFormatter
from latex_reader import Reader, equations
from readback import AWKWARD, evaluate, random_formula

import nn
from autograd import Value, array, draw, explain, gradients, primitive, steps
from autograd.cli.formula.reader import read_formula
from autograd.cli.main import main
from autograd.functions import call
from autograd.ops import TABLE

NEURON = "z = w*x + b; y_hat = sigmoid(z); L = 0.5*(y_hat - y)^2", "w=-3 x=2 b=6.88 y=1"
FORMULAS = [*AWKWARD, "x^(1/3)*y", "sin(2*pi*x)/(y + 1e-8)", "sqrt(x)*log(x/3)", "(-x)^2*(-x)^2"]
FORMULAS += [f"x*({random_formula(random.Random(seed))}) + y" for seed in range(60)]
HOSTILE = r"""\end{x}_$%#&^~{ "a'b` <|>éςℓ\\[-"""


def root_of(formula, values="x=1.3 y=-0.7"):
    return read_formula(formula, [values]).root


def worked_out(latex):
    """The last row's result, once every row has been found to be true."""
    reader = Reader(latex)
    for sides in reader.equations:
        first, *rest = map(reader.value, sides)
        assert rest == pytest.approx([first] * len(rest), rel=3e-3, abs=1e-9), sides
    return first


def slope(formula, x=1.3, y=-0.7, h=1e-6):
    text = formula.replace("pi", "π")
    above, below = (evaluate(text, {"x": x + dx, "y": y}) for dx in (h, -h))
    return (above - below) / (2 * h)


@pytest.mark.parametrize("formula", FORMULAS)
def test_every_row_is_true_and_the_last_is_the_slope(formula):
    root = root_of(formula)
    if not math.isfinite(explain(root, "x").grad) or re.search(r"max\((.+), \1\)", formula):
        return pytest.skip("it has no slope here")
    expected = pytest.approx(slope(formula), rel=5e-4, abs=1e-6)
    for top in (1, 8):  # step by step, and as a sum over paths
        reader = Reader(latex := explain(root, "x", top).latex())
        worked_out(latex)
        whole = [left for left, *_ in reader.equations if re.search(r"f\}\{.*[ }]x\}$", left)]
        assert reader.value(whole[0]) == expected
    assert worked_out(steps(root, tangent="x").latex()) == expected
    worked_out(steps(root).latex())


def test_a_neuron_reads_as_in_a_textbook():
    rows = equations(explain(root_of(*NEURON), "w").latex())
    by, hat = r"\frac{{\partial {}}}{{\partial {}}}".format, r"\hat{y}"
    assert [" = ".join(row[:2]) for row in rows[4:]] == [
        "z = w x + b",
        r"\hat{y} = \operatorname{sigmoid}(z)",
        r"L = 0.5 (\hat{y} - y)^{2}",
        rf"{by('L', 'w')} = {by('L', hat)} \cdot {by(hat, 'z')} \cdot {by('z', 'w')}",
        rf"{by('L', hat)} = \hat{{y}} - y",
        rf"{by(hat, 'z')} = \hat{{y}} (1 - \hat{{y}})",
        f"{by('z', 'w')} = x",
        rf"{by('L', 'w')} = -0.2932 \cdot 0.2072 \cdot 2",
    ]


def test_constants_are_written_as_they_were_typed():
    latex = explain(root_of("x^(1/3) + 1e-8*x + 2*pi*x", "x=8"), "x").latex()
    for piece in ("x^{1/3}", r"\frac{1}{3} x^{-2/3}", "10^{-8}", r"2 \pi"):
        assert piece in latex
    assert "= 1/3 · x^(−2/3)" in str(explain(root_of("x^(1/3)", "x=8"), "x"))


def test_a_whole_derivative_is_not_written_like_a_local_one():
    latex = explain(root_of("y = x^2; f = x*y", "x=3"), "x").latex()
    assert r"\frac{\mathrm{d}f}{\mathrm{d}x} &= \frac{\partial f}{\partial x} + " in latex
    assert worked_out(latex) == 27


def test_no_internal_name_and_no_python_appears():
    theta, u = Value(0.5), Value(2.0)
    loss = nn.cross_entropy([theta * u, theta**2, u / 3], 1)
    expected = (2 * math.e + math.exp(0.25)) / (math.e + math.exp(0.25) + math.exp(2 / 3)) - 1
    assert worked_out(explain(loss, theta).latex()) == pytest.approx(expected, rel=1e-3)
    for latex in (
        explain(loss, theta).latex(),
        steps(loss).latex(),
        draw(loss).pipe("tex").decode(),
    ):
        assert not re.search(r"cross|\\#|\{\*\}", latex) and r"\theta" in latex
        assert "v_{1}" in latex and "u_{1}" not in latex  # the user has a u


def test_names_that_would_look_alike_stay_text():
    latex = explain(root_of("x1 * x_1 + W[1][12]", "x1=2 x_1=3 W[1][12]=4"), "x1").latex()
    assert r"\text{x1}" in latex and r"\mathrm{x\_1}" in latex and "W_{1,12}" in latex


def test_a_loop_numbers_its_turns_and_another_engines_subtraction_is_one():
    w, h = micrograd.engine.Value(0.5), micrograd.engine.Value(1.0)
    for _ in range(3):
        h = h * w - 1
    latex = explain(h, w).latex()
    assert worked_out(latex) == 3 * 0.5**2 - 2 * 0.5 - 1 and "(-1)" not in latex.split("frac")[0]


def test_a_second_derivative_defines_the_function_and_has_its_name(capsys):
    main(["explain", "n = w*x; L = sin(n)^2", "w=0.3", "x=2", "--of", "w", "--wrt", "x", "--latex"])
    latex = capsys.readouterr().out
    assert equations(latex)[-1][0] == r"\frac{{\partial}^{2}L}{\partial w\partial x}"
    assert worked_out(latex) == pytest.approx(math.sin(1.2) + 1.2 * math.cos(1.2))


def test_a_second_derivative_by_a_variable_that_has_dropped_out_keeps_its_name(capsys):
    main(["explain", "L = x*w", "x=2", "w=3", "--of", "w", "--wrt", "w", "--latex"])
    rows = equations(capsys.readouterr().out)
    assert ["L", "x w", "6"] in rows and rows[-1] == [
        r"\frac{{\partial}^{2}L}{\partial {w}^{2}}",
        "0",
    ]


def test_results_in_a_list_go_by_their_indices():
    z = [Value(0.5), Value(1.5)]
    e = [each.exp() for each in z]
    p = e[1] / sum(e)
    rows = [row[:2] for row in equations(explain(p, "e[0]").latex())]
    assert rows[2:4] == [["e_{0}", r"\exp(z_{0})"], ["e_{1}", r"\exp(z_{1})"]]


def test_a_wide_graph_stays_legible_on_a_slide(compiled, tmp_path):
    formula = "tanh(sin(cos(exp(sin(cos(tanh(sin(x))))))))", "x=1"
    main(["draw", *formula, "--steps", "-o", str(tmp_path / "frame.tex")])
    compiled("beamer", r"\input{frame}")
    sizes = []

    def note(text, matrix, _, __, size):
        sizes.extend([size * matrix[0]] * (text.strip() == "value"))

    pypdf.PdfReader(tmp_path / "notes.pdf").pages[5].extract_text(visitor_text=note)
    assert min(sizes) > 3.4  # on a slide that is 364 points wide


def test_a_closed_gate_gives_0_beside_an_infinite_factor():
    assert equations(explain(root_of("sqrt(relu(x))", "x=-1"), "x").latex())[-1][1:] == ["0"]


def test_what_makes_the_result_misleading_is_said():
    assert "the slope is 1" in explain(root_of("relu(x) - relu(-x)", "x=0"), "x").latex()
    assert "At a tie" in explain(root_of("max(x, 0)", "x=0"), "x").latex()
    assert "undefined" in explain(root_of("log(x)", "x=-1"), "x").latex()


def test_a_long_graph_gets_its_number_from_explain_and_a_refusal_from_steps():
    x = y = Value(0.5, label="x")
    for _ in range(2000):
        y = y + x
    assert "= 2001" in explain(y, x).latex() and "too many" in explain(y, x).latex()
    with pytest.raises(ValueError, match="a derivation holds up to"):
        steps(y).latex()


def test_a_notebook_typesets_it():
    latex = steps(root_of(*NEURON)).latex()
    assert DisplayFormatter().format(latex)[0]["text/latex"] == f"$$\n{latex}\n$$"


@pytest.fixture
def compiled(installed, tmp_path):
    def compile_(kind, body):
        source = rf"\documentclass{{{kind}}}\usepackage{{amsmath,tikz}}\begin{{document}}"
        (tmp_path / "notes.tex").write_text(f"{source}\n{body}\n\\end{{document}}", "utf-8")
        command = [installed("pdflatex"), "-halt-on-error", "-interaction=batchmode", "notes.tex"]
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        log = (tmp_path / "notes.log").read_text("latin-1")
        assert re.findall(r"(?m)^(?:!|Overfull|Missing character).*\n.*", log) == []
        return [page.extract_text() for page in pypdf.PdfReader(tmp_path / "notes.pdf").pages]

    return compile_


def test_tex_compiles_derivations_of_every_operation_within_the_margins(compiled):
    x, y = Value(0.3, label="x"), Value(0.7, label="y")
    own = primitive("my_op$", lambda a: a * a, lambda a: 2 * a)
    roots = [
        own(x) + Value(2.0, label=HOSTILE[:15]) + Value(3.0, label=HOSTILE[15:]),
        nn.mse(nn.MLP(2, [2, 1], seed=0)([x, y]), 1.0),
        root_of(*NEURON) * x,
    ]
    for op in TABLE.values():
        if op.formula:
            roots.append(call(op, *[x * y, x, y][: len(op.derivatives)]))
    samples = [explain(root, x).latex() for root in roots]
    samples += [explain(gradients(root, [x])[0], x).latex() for root in roots[2:]]
    samples += [steps(root_of(*NEURON), tangent=seed).latex() for seed in (None, "w")]
    pages = compiled("article", "\n".join(each.displayed() for each in samples))
    assert "end" in pages[0] and "%#&" in pages[0].replace(" ", "")


def test_tex_compiles_drawings(compiled, tmp_path):
    x = Value(-1.0, label=HOSTILE)
    theta = Value(1e-9)
    net = nn.mse(nn.MLP(2, [3, 1], seed=0)([0.5, 1.0]), 1.0)
    drawings = [draw((x * theta).relu() / 0), draw(net), draw(net, network=True)]
    files = [each.render(tmp_path / f"graph{n}.tex") for n, each in enumerate(drawings)]
    pages = compiled("article", "\\clearpage".join(rf"\noindent\input{{{file}}}" for file in files))
    assert "θ" in pages[0] and "relu" in pages[0] and "inputs" in pages[2]


def test_tex_compiles_array_rules_their_drawing_and_their_slides(compiled, tmp_path):
    a, b = map(array, np.random.default_rng(2).normal(size=(2, 3, 4)))
    roots = [weighted_sum(ours(call, a, b) * 2) + a.sum() for call in CALLS[::4]]
    samples = [steps(root, by="array").latex().displayed() for root in [classifier(), *roots]]
    drawing = draw(classifier(2, 8, 3)).render(tmp_path / "graph.tex")
    body = "\n\n".join([r"\allowdisplaybreaks\hfuzz=99pt", *samples, rf"\input{{{drawing}}}"])
    assert "dW = X.T @ dZ".replace(" ", "") in "".join(compiled("article", body)[-1].split())
    layer = "Y = X @ W; L = sum(Y^2)", "X=[[1,2],[3,4]]", "W=[[1],[-1]]"
    main(["draw", *layer, "--steps", "-o", str(tmp_path / "frame.tex")])
    assert ["12" in page for page in compiled("beamer", r"\input{frame}")] == [False] * 8 + [True]


def test_a_beamer_frame_has_a_slide_and_an_equation_for_each_step(compiled, tmp_path):
    main(["draw", "y = x1^2", "x1=3", "--steps", "-o", str(tmp_path / "frame.tex")])
    assert (tmp_path / "frame.tex").read_text("utf-8").count(r"\begin{frame}") == 1
    pages = ["".join(page.split()) for page in compiled("beamer", r"\input{frame}")]
    assert ["9" in page for page in pages] == [False, True, True, True]
    assert ["6" in page for page in pages] == [False, False, False, True]
    assert "=32=9" in pages[1] and "+=" in pages[3]


def test_a_pdf_deck_is_one_file_too_and_each_page_has_its_equation(tmp_path):
    main(["draw", "y = x^2", "x=3", "--steps", "--tangent", "x", "-o", str(tmp_path / "deck.pdf")])
    pages = pypdf.PdfReader(tmp_path / "deck.pdf").pages
    assert len(pages) == len([*tmp_path.glob("deck-0?.pdf")]) == 4
    assert len({tuple(page.mediabox) for page in pages}) == 1
    texts = ["".join(page.extract_text().split()) for page in pages]
    assert "y=x^2=3^2=9" in texts[1] and "y.tangent+=x.tangent·∂y/∂x" in texts[3]
