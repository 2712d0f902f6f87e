"""Engines that are right in an unusual way, or wrong where their graph does not show it."""

import re

import pytest
from styles import (
    LECTURE,
    PAIRS,
    SIDE_BY_SIDE,
    SWITCH,
    edited,
    line_of,
    load,
    with_wrong_tanh,
)

from autograd import check, diagnose, explain, gradcheck, watch

KEEPS_ONLY_WEIGHTS = """
class Value:
    def __init__(self, data, links=()):
        self.data, self.grad, self.links = data, 0.0, links

    def __add__(self, other):
        return Value(self.data + other.data, [(self, 1.0), (other, 1.0)])

    def __mul__(self, other):
        return Value(self.data * other.data, [(self, other.data), (other, self.data)])

    def backward(self):
        for operand, local in self.links:
            operand.grad += local * self.grad
            operand.backward()
            operand.grad *= isinstance(operand, Weight)


class Weight(Value):
    def __init__(self, data):
        super().__init__(data)
"""
GUARDED = """import math


class Value:
    def __init__(self, data, learns=False, send=lambda g: None):
        self.data, self.learns, self.send, self.grad = data, learns, send, 0.0

    def join(self, other, data, left, right):
        def send(g):
            for node, local in ((self, left), (other, right)):
                if node.learns:
                    node.backward(g * local())

        return Value(data, self.learns or other.learns, send)

    def __mul__(self, other):
        return self.join(other, self.data * other.data, lambda: other.data, lambda: self.data)

    def __pow__(self, k):
        x, k = self.data, Value(k)
        left, right = lambda: k.data * x ** (k.data - 1), lambda: x**k.data * math.log(x)
        return self.join(k, x**k.data, left, right)

    def backward(self, g=1.0):
        self.grad += g
        self.send(g)
"""
SOFTMAX = """    def softmax(self, *others):
        exps = [math.exp(each.data) for each in (self, *others)]
        shares = [each / sum(exps) for each in exps]
        out = Value(shares[0], (self, *others))

        def push():
            for each, share in zip((self, *others), shares):
                each.grad += shares[0] * ((each is self) - share) * out.grad

        out._backward = push
        return out
"""


def with_method(text, source=LECTURE):
    return edited(source, "    def __neg__", f"{text}\n    def __neg__")


def trained(w, loss_of):
    with watch() as run:
        for _ in range(20):
            loss = loss_of(w)
            w.grad, loss.grad = 0.0, 1.0
            loss.backward()
            w.data -= 0.05 * w.grad
    return run


def problems(findings):
    return [(each.kind, each.line) for each in findings if each.severity == "problem"]


def test_an_engine_may_keep_gradients_only_in_a_subclass_and_let_the_caller_seed_the_root():
    Node = load(KEEPS_ONLY_WEIGHTS)
    (Weight,) = Node.__subclasses__()

    def loss_of(w):
        error = w * Node(2.0) + Node(-3.0)
        return error * error

    run = trained(Weight(0.5), loss_of)
    assert (len(run.loss), run.loss[0], list(run.findings)) == (20, 4, [])
    assert [(fault.op, fault.mistake) for fault in check(Node).faults] == [("backward", "seed")]


def test_a_subclass_that_calls_the_constructor_of_its_base_makes_a_weight():
    Node = load(LECTURE)

    class Weight(Node):
        def __init__(self, data):
            super().__init__(data)

    run = trained(Weight(0.5), lambda w: (w * 2 - Node(3.0)) ** 2)
    assert (len(run.loss), list(run.findings)) == (20, [])


def test_a_constant_exponent_is_not_asked_for_a_derivative_that_does_not_exist():
    Node = load(GUARDED)
    x = Node(-1.5, True)
    assert problems(diagnose(x**2)) == [] and explain(x**2, x).grad == -3


@pytest.mark.parametrize(("method", "symbol"), [("iadd", "+="), ("isub", "-="), ("imul", "*=")])
def test_an_operator_that_works_in_place_is_blamed_at_its_own_line(method, symbol):
    line = f"self.data {symbol} other.data"
    source = with_method(
        f"    def __{method}__(self, other):\n        {line}\n        return self\n"
    )
    Node = load(source)
    (fault,) = check(Node).faults
    assert (fault.op, fault.source) == (symbol, line) and "out of the graph" in fault.message

    def loss_of(w):
        return getattr(Node(2.0), f"__{method}__")(w) * w

    assert problems(trained(Node(0.5), loss_of).findings) == [("engine", line_of(line, source))]
    assert problems(trained(Node(0.5), lambda w: w * w).findings) == []


def test_an_operation_whose_result_lists_no_operand_is_found_in_a_run():
    source = edited(
        PAIRS, "Value(t, [(self, 1 - t**2)])", "Value(t)", ".val", ".data", ".total", ".grad"
    )
    Node, line = load(source), line_of("return Value(t)", source)
    assert ("engine", line) in problems(trained(Node(0.5), lambda w: w.tanh() * w).findings)
    (fault,) = gradcheck(lambda w: w.tanh() * w, 0.5, value=Node).faults
    assert (fault.op, fault.mistake, fault.line) == ("tanh", "missing", line)


def test_an_operator_that_updates_a_weight_by_a_number_is_no_operation():
    source = with_method(
        "    def __isub__(self, k):\n        self.data -= k\n        return self\n"
    )
    assert check(load(source))


@pytest.mark.parametrize(
    ("header", "value", "slope"),
    [
        ("log10(self)", "math.log10(x)", "1 / x / math.log(10)"),
        ("root(self, n)", "x ** (1 / n)", "x ** (1 / n - 1) / n"),
        ("clamp(self, low, high)", "max(low, min(high, x))", "(low < x < high)"),
    ],
)
def test_a_method_with_settings_or_a_domain_is_tried(header, value, slope):
    method = f"""    def {header}:
        x = self.data
        out = Value({value}, (self,))
        out._backward = lambda: setattr(self, "grad", self.grad + SLOPE * out.grad)
        return out
"""
    assert check(load(with_method(method.replace("SLOPE", slope))))
    (fault,) = check(load(with_method(method.replace("SLOPE", f"2 * {slope}")))).faults
    assert (fault.op, fault.mistake) == (header.partition("(")[0], "rule")


def test_a_detach_is_not_taken_for_such_an_operation():
    Node = load(with_method("    def detach(self):\n        return Value(self.data)\n"))
    assert problems(trained(Node(0.5), lambda w: w.detach() * w).findings) == []


def test_a_method_with_any_number_of_nodes_is_tried():
    report = check(load(with_method(SOFTMAX)))
    assert report and "softmax" in [row.op for row in report.rows]
    source = with_method(SOFTMAX.replace("+= shares[0] *", "+="))
    Node, line = load(source), line_of("each.grad +=", source)
    assert [(fault.op, fault.line) for fault in check(Node).faults] == [("softmax", line)]
    assert problems(diagnose(Node(0.5).softmax(Node(-0.2), Node(1.1)))) == [("engine", line)]


@pytest.mark.parametrize(
    ("method", "name"),
    [
        (
            SOFTMAX.replace("self, *others):\n        exps", "self, others):\n        exps"),
            "softmax",
        ),
        (
            "    @staticmethod\n    def total(xs): return Value(sum(x.data for x in xs), xs)\n",
            "total",
        ),
        ("    def __matmul__(self, other):\n        return Value(self.data @ other.data)\n", "@"),
    ],
    ids=["softmax", "total", "@"],
)
def test_a_class_is_not_called_right_if_an_operation_could_not_be_tried(method, name):
    report = check(load(with_method(method)))
    assert (report.status, report.score, report.faults) == ("incomplete", 1, ())
    assert report.notes[0].startswith(f"Not tried: {name}.")
    required = check(load(with_method(method)), require=[name])
    assert required.score is None and "lacks" not in repr(required)


def test_a_function_beside_the_class_that_gives_a_node_its_rule_is_named_as_not_tried():
    beside = """
def total(xs):
    out = Value(sum(x.data for x in xs), xs)
    out._backward = lambda: None
    return out
"""
    assert check(load(LECTURE + beside)).notes[0].startswith("Not tried: total.")


def test_a_node_inside_a_node_is_traced_to_the_line_where_that_began():
    Node = load(LECTURE)
    program = "b = Node(Node(2.0))\nc = b * 3 + 1\nc.backward()"
    with watch() as run:
        exec(compile(program, "nested.py", "exec"), {"Node": Node})
    with pytest.raises(ValueError, match=r"not a plain number. It was made at nested.py:1"):
        _ = run.findings


def expression(p):
    x, w = p
    h = (x * w).tanh()
    return (h * x + h) * w


def engine_findings(Node, f=expression, point=(0.7, -5.0)):
    return [each for each in diagnose(f([Node(x) for x in point])) if each.kind == "engine"]


def faults(Node):
    return [(fault.op, fault.mistake) for fault in check(Node).faults]


IN_A_LIST = re.sub(
    r"(\w+)\.grad \+= (.*)",
    lambda found: f"{found[1]}.terms.append({found[2].replace('out.grad', 'sum(out.terms)')})",
    edited(LECTURE, "self.grad = data, 0.0", "self.terms = data, []", "grad = 1.0", "terms = [1]"),
)


def test_a_gradient_may_be_kept_as_a_list_of_its_contributions():
    Node = load(IN_A_LIST)
    assert check(Node) and gradcheck(expression, [0.7, -0.5], value=Node)
    x = Node(3.0)
    assert list(diagnose(y := x * x + x)) == [] and explain(y, x).grad == 7 and x.terms == []
    assert faults(load(with_wrong_tanh(IN_A_LIST)[0])) == [("tanh", "rule")]


def test_a_gradient_in_an_object_that_cannot_be_read_is_not_taken_for_a_wrong_one():
    source = re.sub(r"\.grad\b", ".grad['sum']", LECTURE)
    Node = load(edited(source, "self.grad['sum'] = data, 0.0", "self.grad = data, {'sum': 0.0}"))
    (y := Node(3.0) * 2).backward()
    for tool, subject in ((check, Node), (diagnose, y)):
        with pytest.raises(TypeError, match=r"a number in its \.grad, which holds a dict"):
            tool(subject)


def test_a_gradient_that_starts_as_a_tuple_by_a_stray_comma_is_a_fault():
    Node = load(
        edited(LECTURE, "self.data, self.grad = data, 0.0", "self.data = data; self.grad = 0.0,")
    )
    with pytest.raises(TypeError):
        (Node(3.0) * 2).backward()
    assert {mistake for _, mistake in faults(Node)} == {"crash"}


@pytest.mark.parametrize("limit", [0.5, 1, 5])
@pytest.mark.parametrize(
    ("source", "turn"),
    [
        (LECTURE, "node._backward()"),
        (SWITCH, "t = node.data"),
        (SIDE_BY_SIDE, "for child, local"),
    ],
    ids=["closures", "switch", "stored derivatives"],
)
def test_a_backward_that_clips_is_described_and_its_rules_are_still_judged(source, turn, limit):
    clip = f"node.grad = max(-{limit}, min({limit}, node.grad))"
    source = edited(source, turn, f"{clip}\n            {turn}")
    Node = load(source)
    report, checked = check(Node), gradcheck(expression, [0.7, -5.0], value=Node)
    (finding,) = engine_findings(Node)
    assert report and checked and finding.severity == "note"
    for note in (report.notes[0], *checked.notes, finding.message):
        assert note.startswith("backward() seems to clip") and f"only {limit}." in note

    wrong, line = with_wrong_tanh(source)
    assert faults(load(wrong)) == [("tanh", "rule")]
    assert problems(engine_findings(load(wrong), point=(0.7, -0.5))) == [("engine", line)]


def test_a_backward_may_clip_the_norm_of_the_gradients():
    scaling = """        leaves = [v for v in ordered(self, lambda node: node._prev) if not v._prev]
        norm = math.hypot(*(leaf.grad for leaf in leaves))
        for leaf in leaves:
            leaf.grad /= max(1, norm)
"""
    Node = load(LECTURE + scaling)
    assert check(Node) and problems(engine_findings(Node)) == []
    assert faults(load(with_wrong_tanh(LECTURE + scaling)[0])) == [("tanh", "rule")]


def test_clipping_does_not_hide_a_wrong_order():
    clipping = "node.grad = max(-1, min(1, node.grad)); node._backward()"
    source = edited(LECTURE, "node._backward()", clipping, "if id(node) not in seen", "if True")
    assert faults(load(source)) == [("backward", "order")]


SHORTCUT = """    def _exp(self):
        return Value(math.exp(self.data), (self,), "exp")

    def sinh(self):
        out = (self._exp() - (-self)._exp()) * 0.5

        def push():
            self.grad += math.cosh(self.data) * out.grad

        out._backward = push
        return out
"""


def test_a_rule_may_skip_the_nodes_that_its_method_made():
    def f(p):
        return (p[0] * p[1]).sinh() * p[0]

    Node = load(with_method(SHORTCUT))
    assert check(Node) and gradcheck(f, [0.7, -0.5], value=Node) and not engine_findings(Node, f)

    Node = load(source := with_method(SHORTCUT.replace("cosh", "cos")))
    line = line_of("math.cos", source)
    assert faults(Node) == [("sinh", "rule")]
    assert [each.op for each in gradcheck(f, [0.7, -0.5], value=Node).faults] == ["sinh"]
    assert problems(engine_findings(Node, f)) == [("engine", line)]


def test_a_node_that_a_shortcut_skips_is_judged_where_it_is_used_directly():
    Node = load(with_method(SHORTCUT))
    (finding,) = engine_findings(Node, lambda p: p[0].sinh() * p[0]._exp())
    assert finding.message.startswith("The rule for exp passes nothing on")


def test_diagnose_mentions_an_operator_that_is_wrong_with_a_number_on_its_left():
    Node = load(source := edited(LECTURE, "return -self + other", "return self - other"))
    assert (1 - Node(0.25)).data == -0.75
    (finding,) = engine_findings(Node, lambda p: 1 - p[0])
    assert (finding.severity, finding.line) == ("note", line_of("return self - other", source))
    assert "5 - x should be 2, but is -2" in finding.message
    assert engine_findings(load(LECTURE), lambda p: 1 - p[0]) == []


def test_an_operator_with_the_wrong_parameters_is_blamed_and_not_those_that_call_it():
    source = edited(LECTURE, "__neg__(self)", "__neg__(self, other)")
    (fault,) = check(load(source)).faults
    assert (fault.op, fault.mistake, fault.line) == ("neg", "crash", line_of("__neg__", source))


def test_a_helper_that_the_operations_call_counts_as_tried():
    helper = """    def scaled(self, rule):
        out = Value(rule(self.data), (self,))
        out._backward = lambda: setattr(self, "grad", self.grad + rule(out.grad))
        return out
"""
    caller = "\n    def double(self):\n        return self.scaled(lambda x: 2 * x)\n"
    assert check(load(with_method(helper))).status == "incomplete"
    assert check(load(with_method(helper + caller))).status == "right"
