"""Every tool reads every style of engine, tells the truth about it, and leaves it alone."""

import linecache
import math
import pickle
import random
from types import SimpleNamespace

import pytest
from student import engine
from styles import (
    FORWARD_ONLY,
    LECTURE,
    PAIRS,
    SIDE_BY_SIDE,
    STYLES,
    SWITCH,
    edited,
    line_of,
    load,
    with_wrong_tanh,
)

import autograd
from autograd import Dialect, diagnose, draw, explain, gradcheck, steps, view
from autograd.capture.engines.reader import Reader
from autograd.support.objects import attributes_of

every_style = pytest.mark.parametrize("source", [s for s, _ in STYLES.values()], ids=STYLES)
SEED = "def backward(self):\n        self.grad = 1.0"
T = math.tanh(-0.35)
TRUE = (1 - T * T) * -0.5 * 0.7 + T + 2 * 0.7  # the slope of tanh(xw)·x + x² at x = 0.7, w = −0.5


def f(p):
    x, w = p
    return (x * w).tanh() * x + x * x


def problems(root):
    return [each for each in diagnose(root) if each.severity == "problem"]


@every_style
def test_a_correct_engine_is_read_and_not_accused(source):
    Node = load(source)
    x, w = Node(0.7), Node(-0.5)
    y = f([x, w])
    assert list(diagnose(y)) == []
    why = explain(y, x)
    assert (why.grad, why.engine_grad) == (pytest.approx(TRUE, rel=1e-6), None)
    assert "∂y/∂x" in str(why) and "1 − " in str(steps(y))
    assert "tanh" in draw(y).source and "9 steps" in repr(view(y))
    assert gradcheck(f, [0.7, -0.5], value=Node)


@every_style
def test_a_wrong_rule_is_found_at_its_line_and_the_truth_is_shown_beside_it(source):
    source, line = with_wrong_tanh(source)
    Node = load(source)
    x, w = Node(0.7), Node(-0.5)
    y = f([x, w])
    (finding,) = diagnose(y)
    assert (finding.kind, finding.file, finding.line) == ("engine", "mine.py", line)
    why = explain(y, x)
    assert why.grad == pytest.approx(TRUE, rel=1e-6)
    assert why.engine_grad == pytest.approx((1 - T) * -0.35 + T + 1.4, rel=1e-6)
    assert "your engine gives" in str(why) and "your engine gives" in str(steps(y))
    faults = gradcheck(f, [0.7, -0.5], value=Node).faults
    assert [(fault.op, fault.mistake) for fault in faults] == [("tanh", "rule")]


@every_style
def test_probing_leaves_the_nodes_as_they_were(source):
    Node = load(source)
    x, w = Node(0.7), Node(-0.5)
    h = x * w
    y = h.tanh() * x

    def state():
        items = [item for node in (x, w, h, y) for item in attributes_of(node).items()]
        return [(name, id(held), repr(held)) for name, held in items]

    before = state()
    diagnose(y), explain(y, x), draw(y)
    assert state() == before


def test_probing_leaves_an_engines_shared_state_and_says_nothing(capsys):
    source = edited(
        LECTURE,
        *("class Value:", "made = 0\nclass Value:\n    tape = []"),
        *(
            "        self._prev,",
            "        global made; made += 1; Value.tape.append(self)\n        self._prev,",
        ),
        *("def backward(self):", "def backward(self, log=[]):\n        print('hi'); log.append(1)"),
    )
    Node = load(source)
    y = Node(2.0) * Node(3.0)
    assert list(diagnose(y)) == []
    assert (len(Node.tape), Node.backward.__defaults__) == (3, ([],))
    assert (Node.backward.__globals__["made"], capsys.readouterr().out) == (3, "")


@pytest.mark.parametrize(
    ("source", "old", "new", "said"),
    [
        (LECTURE, "self.grad += other.data *", "self.grad = other.data *", "replaces"),
        (LECTURE, "(1 - out.data**2) * out.grad", "(1 - out.data**2)", "does not multiply"),
        (LECTURE, "+= (1 - out.data**2)", "-= (1 - out.data**2)", "wrong sign"),
        (LECTURE, "(1 - out.data**2)", "(1 - out.dta**2)", "raises AttributeError"),
        (
            LECTURE,
            SEED,
            "def backward(self):",
            "never sets",
        ),
        (LECTURE, SEED, f"{SEED}; return", "add them up"),
        (
            SIDE_BY_SIDE,
            "def backward(self):\n        self.grad = 1\n",
            "def backward(self):\n        self.grad = 2\n",
            "add them up",
        ),
    ],
)
def test_each_kind_of_fault_is_one_engine_finding_before_and_after_backward(source, old, new, said):
    Node = load(edited(source, old, new))
    y = f([Node(0.7), Node(-0.5)])
    for _ in range(2):
        (finding,) = diagnose(y)
        assert (finding.kind, finding.line) == ("engine", line_of(old, source))
        assert said in finding.message
        if "raises" not in said:
            y.backward()


@pytest.mark.parametrize("step", ["._backward", ".push"])
@pytest.mark.parametrize("twice", [False, True], ids=["x + y", "x + x"])
@pytest.mark.parametrize("operand", ["self", "other"])
@pytest.mark.parametrize(("slip", "said"), [("= out.grad", "replaces"), ("+= 1", "not multiply")])
def test_of_a_rules_two_lines_the_wrong_one_is_blamed(step, twice, operand, slip, said):
    right = f"{operand}.grad += out.grad\n"
    Node = load(edited(LECTURE, right, f"{operand}.grad {slip}\n", "._backward", step))
    x = Node(0.7)
    (finding,) = diagnose((x + (x if twice else Node(-0.5))) * x)
    assert finding.line == line_of(right, LECTURE) and said in finding.message


def test_rules_that_cannot_be_tried_alone_are_not_called_right():
    Node = load(edited(SWITCH, "node.made_from[0].grad +=", "node.made_from[0].grad ="))
    x = Node(0.7)
    (finding,) = diagnose(x.tanh() * x)
    assert "cannot tell" in finding.message and "run check" in finding.message


@pytest.mark.parametrize("Node", [load(LECTURE), autograd.Value], ids=["theirs", "ours"])
def test_a_rule_that_was_never_attached_is_not_taken_for_a_dead_relu(Node):
    w = Node(0.8)
    h = w * 2
    (finding,) = diagnose((Node(max(0, h.data), (h,), "relu") - 1) ** 2)
    assert finding.kind == "engine" and "passes nothing on" in finding.message


def test_an_operand_that_is_not_listed_is_found():
    Node = load(edited(LECTURE, 'math.tanh(self.data), (self,), "tanh"', "math.tanh(self.data)"))
    x = Node(0.7)
    (finding,) = diagnose((x * 2).tanh())
    assert "does not list it" in finding.message


def test_what_is_not_surely_wrong_is_not_accused():
    Node = load(LECTURE)

    def by_hand(x, value, slope, op=""):
        out = Node(value, (x,), op)
        out._backward = lambda: setattr(x, "grad", x.grad + slope * out.grad)
        return out

    x = Node(0.7)
    assert problems(by_hand(x, 0.7, -1, "reverse")) == []
    assert problems(by_hand(x, 1.0, 1, "sign")) == []  # a straight-through estimator
    assert problems(by_hand(Node(0.0), 0.5, 0.5, "sigmoid")) == []  # sigmoid(2x)
    assert problems(by_hand(Node(0.0), 0.0, 1, "relu")) == []  # a kink
    assert problems(by_hand(Node(2.0), 4.0, 7)) == []  # no name, and not the class's own x ** 2


@pytest.mark.parametrize("source", [LECTURE, SIDE_BY_SIDE])
def test_a_weight_that_was_updated_since_does_not_make_a_rule_look_wrong(source):
    Node = load(source)
    w, x = Node(0.7), Node(0.0)
    y = (w * x + w * Node(2.0)).tanh()
    y.backward()
    w.data -= 0.1
    assert [each.kind for each in diagnose(y) if each.kind == "engine"] == []


def test_an_engine_that_frees_its_graph_is_not_accused_afterwards():
    Node = load(edited(LECTURE, "node._backward()", "node._backward(); node._backward = lambda: 0"))
    y = f([x := Node(0.7), Node(-0.5)])
    y.backward()
    assert problems(y) == [] and explain(y, x).grad == pytest.approx(TRUE)


def test_a_recursive_backward_is_not_run_where_it_would_never_finish():
    Node = load(PAIRS)
    y = x = Node(1.0)
    for _ in range(60):
        y = y + y
    assert explain(y, x).grad == 2.0**60


def test_an_unfinished_engine_gets_the_true_derivatives():
    Node = load(FORWARD_ONLY)
    x = Node(0.7)
    assert explain(f([x, Node(-0.5)]), x).grad == pytest.approx(TRUE)


def test_what_cannot_be_found_is_named_and_a_dialect_supplies_it():
    class Box:
        def __init__(self, *, amount, edges=()):
            self.amount, self.edges = amount, dict(edges)

    x = Box(amount=3.0)
    y = Box(amount=21.0, edges={x: 7.0})
    with pytest.raises(TypeError, match=r"holds its number.*Dialect\(data="):
        explain(y, x)
    Box.dialect = Dialect(data="amount", local_derivatives=lambda box: box.edges.values())
    assert explain(y, x).grad == 7


@pytest.mark.parametrize("Node", [load(LECTURE), autograd.Value], ids=["theirs", "ours"])
def test_a_cycle_is_an_error(Node):
    x = Node(1.0)
    y = x * 2
    x._prev, x._backward = {y}, lambda: None
    with pytest.raises(ValueError, match="cycle"):
        diagnose(y)
    if Node is autograd.Value:
        with pytest.raises(ValueError, match="cycle"):
            y.backward()


@pytest.mark.parametrize("name", ["/tmp/ipython-input-18{}.py", "<python-input-{}>"])
def test_in_a_notebook_nodes_get_their_names_and_lines_from_the_cells(name, monkeypatch):
    cells = [
        "w = Value(2.0)\nxs = [Value(3.0)]",
        "pass\nh = w * xs[0]",
        "out = h.tanh()\nfound = steps(out)",
    ]
    variables = {"Value": load(LECTURE), "steps": steps}
    for n, cell in enumerate(cells):
        file = name.format(n)
        monkeypatch.setitem(linecache.cache, file, (0, None, cell.splitlines(True), file))
        exec(compile(cell, file, "exec"), variables)
    text = str(variables["found"])
    assert "xs[0].grad +=" in text and ":2  h = w * xs[0]" in text and "input" not in text


def test_our_own_graph_with_a_sound_closure_is_still_its_own():
    x = autograd.Value(0.5)
    y = autograd.Value(math.exp(0.5), (x,), "exp")
    y._backward = lambda: setattr(x, "grad", x.grad + y.data * y.grad)
    assert list(diagnose(y)) == [] and steps(y)[0].operand is x
    assert pickle.loads(pickle.dumps(y)).partials == (math.exp(0.5),)


def test_finding_a_dialect_runs_none_of_the_programs_own_helpers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    helpers = """
w = Value(0.5)
def gradient_descent(rate): w.data -= rate * w.grad
def dump_grads(root): open("grads.txt", "w")
"""
    for source in (LECTURE, LECTURE[: LECTURE.index("    def backward")]):
        Node = load(source + helpers)
        w = Node.__add__.__globals__["w"]
        assert list(diagnose(w * 2)) == []
        assert (w.data, list(tmp_path.iterdir())) == (0.5, [])


def test_probing_uses_up_no_random_numbers_or_ids():
    noting = "self.id, self.luck = next(IDS), random.random()\n        self._prev,"
    Node = load(
        "import itertools, random\nIDS = itertools.count()\n"
        + edited(LECTURE, "self._prev,", noting)
    )
    y, before = Node(2.0) * Node(3.0), random.getstate()
    diagnose(y)
    assert random.getstate() == before and Node(1.0).id == 3


def test_a_gradient_may_be_a_class_attribute_or_a_property():
    plain = edited(LECTURE, "self.data, self.grad = data, 0.0", "self.data = data")
    kept = "grad = property(lambda s: G.get(s, 0.0), lambda s, g: G.update({s: g}))"
    for line in ("grad = 0.0", kept):
        Node = load("G = {}\n" + edited(plain, "class Value:", f"class Value:\n    {line}"))
        y = f([x := Node(0.7), Node(-0.5)])
        x.grad = 5.0
        assert problems(y) == [] and explain(y, x).grad == pytest.approx(TRUE)
        assert x.grad == 5


def test_any_objects_with_micrograds_attributes_are_nodes():
    class Leaf:
        grad, _prev, data = 0.0, (), 2.0

    a = Leaf()
    y = SimpleNamespace(data=6.0, grad=0.0, _prev=[a])
    y._backward = lambda: setattr(a, "grad", a.grad + 3 * y.grad)
    assert explain(y, a).grad == 3


def test_converging_training_is_never_taken_for_a_missing_zero_grad():
    Node = load(LECTURE)
    w = Node(0.5)
    for _ in range(60):
        w.grad = 0.0
        loss = (w * 1.5 - 2) ** 2 + (w * w - 1) ** 2
        loss.backward()
        w.data -= 0.03 * w.grad
        assert problems(loss) == []


def test_a_closure_that_holds_a_whole_layer_is_not_searched_for_every_node(monkeypatch):
    Node = load(LECTURE)
    layer = [Node(1.5) for _ in range(200)]

    def doubled(i):
        out = Node(3.0, (layer[i],), "double")
        out._backward = lambda: setattr(layer[i], "grad", layer[i].grad + 2 * out.grad)
        return out

    root, writes, set_grad = sum(map(doubled, range(200))), [], Reader.set_grad
    monkeypatch.setattr(Reader, "set_grad", lambda *given: writes.append(1) or set_grad(*given))
    assert explain(root, layer[100]).grad == 2
    assert len(writes) < 30 * 200


def test_one_wrong_line_is_one_finding_that_cites_a_leaf_behind_it():
    Node = engine()

    def power(self, k):
        out = Node(self.data**k, (self,), f"**{k}")

        def push():
            self.grad += self.data ** (k - 1) * out.grad

        out._backward = push
        return out

    Node.__pow__ = power
    a, b, c = Node(2.0), Node(3.0), Node(5.0)
    (finding,) = diagnose(a**-1 + b**3 + c**-1)
    assert "gives b the gradient 9, and the true one is 27" in finding.message


def test_a_maximum_of_ones_own_is_not_taken_for_a_wrong_subtraction_of_zero():
    Node = load(SIDE_BY_SIDE)
    Node.__sub__ = lambda a, b: a + b * -1
    a, zero = Node(0.7), Node(0.0)
    assert problems(Node(a.data, (a, zero), (1.0, 0.0)) * a) == []


def test_a_root_that_is_marked_as_a_constant_keeps_its_graph():
    class Flagged:
        def __init__(self, data, operands=(), slopes=(), requires_grad=True):
            self.data, self.grad, self.operands, self.slopes = data, 0.0, operands, slopes
            self.requires_grad = requires_grad

        def __mul__(self, other):
            other = other if isinstance(other, Flagged) else Flagged(other, requires_grad=False)
            return Flagged(self.data * other.data, (self, other), (other.data, self.data))

    x = Flagged(2.0)
    root = x * Flagged(3.0) * 5
    root.requires_grad = False
    assert explain(root, x).grad == 15
