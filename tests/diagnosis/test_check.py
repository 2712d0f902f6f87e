import gc

import pytest
from styles import (
    ARRAYS,
    FORWARD_ONLY,
    FUNCTION_OBJECTS,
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

from autograd import check
from autograd.capture.engines import lines

every_style = pytest.mark.parametrize("source", [s for s, _ in STYLES.values()], ids=STYLES)


def faults(source):
    return [(fault.op, fault.mistake, fault.line) for fault in check(load(source)).faults]


@every_style
def test_a_correct_engine_is_right(source):
    report = check(load(source), require="+,*,tanh")
    assert (report.status, report.score, report.faults) == ("right", 1, ())
    assert report


@every_style
def test_a_wrong_rule_is_found_at_its_line(source):
    source, line = with_wrong_tanh(source)
    assert faults(source) == [("tanh", "rule", line)]


@pytest.mark.parametrize(
    ("old", "new", "op", "mistake"),
    [
        ("self.grad += other.data *", "self.grad += self.data *", "*", "rule"),
        ("other.grad += self.data *", "other.grad = self.data *", "*", "overwrite"),
        ("other.grad += out.grad", "other.grad -= out.grad", "+", "sign"),
        ("other.grad += out.grad", "other.grad += self.grad", "+", "upstream"),
        ("self.grad += out.grad\n", "self.grad = out.grad\n", "+", "overwrite"),
        ("(1 - out.data**2) * out.grad", "(1 - out.data**2)", "tanh", "upstream"),
        ("(1 - out.data**2) * out.grad", "(1 - out.data**2) + out.grad", "tanh", "upstream"),
        ("(1 - out.data**2) * out.grad", "(1 - out**2) * out.grad", "tanh", "rule"),
        ("k * self.data ** (k - 1)", "k * self.data**k", "**", "rule"),
        ("k * self.data ** (k - 1)", "k * out.data / self.data", "**", "crash"),
        ('math.tanh(self.data), (self,), "tanh"', "math.tanh(self.data)", "tanh", "missing"),
        ("self.data * other.data", "self.data + other.data", "*", "forward"),
        ("math.log(self.data)", "self * 2", "log", "forward"),
        ("return -self + other", "return self - other", "-", "forward"),
        ("return self * -1", "self * -1", "neg", "forward"),
        ("return self * -1", "self.data = -self.data; return self", "neg", "mutates"),
        ("return self * other**-1", "return self * other**1", "/", "forward"),
        ("def backward(self):\n        self.grad = 1.0", "def backward(self):", "backward", "seed"),
        ("node._backward()", "node._bakward()", "backward", "crash"),
    ],
)
def test_one_cause_gives_one_fault_at_its_line(old, new, op, mistake):
    assert faults(edited(LECTURE, old, new)) == [(op, mistake, line_of(old, LECTURE))]


@pytest.mark.parametrize(
    ("source", "old", "new", "expected"),
    [
        (LECTURE, "return order[::-1]", "return order", ("backward", "order")),
        (LECTURE, "if id(node) not in seen:", "if True:", ("backward", "order")),
        (
            LECTURE,
            "operands):\n    order, seen = [], set()",
            "operands, order=[], seen=set()):",
            ("backward", "order"),
        ),
        (LECTURE, "= data, 0.0", "= int(data), 0.0", ("leaf", "forward")),
        (LECTURE, "import math", "", ("tanh", "crash")),
        (
            LECTURE,
            "    def __neg__",
            "    def __iadd__(s, o):\n        s.data += o.data; return s\n    def __neg__",
            ("+=", "rule"),
        ),
        (LECTURE, "= data, 0.0", "= data, 1.0", ("backward", "seed")),
        (
            LECTURE,
            "* out.grad\n\n        out._backward = push\n        return out\n\n    def log",
            "* out.grad\n\n        return out\n\n    def log",
            ("tanh", "missing"),
        ),
        (SIDE_BY_SIDE, "child.grad +=", "child.grad =", ("backward", "overwrite")),
        (SIDE_BY_SIDE, "(other.data, self.data)", "(self.data, other.data)", ("*", "rule")),
        (PAIRS, "upstream * local", "local", ("backward", "order")),
        (FUNCTION_OBJECTS, "g * b, g * a", "b, a", ("*", "upstream")),
        (FUNCTION_OBJECTS, "sums.get(id(each), 0.0) + g", "g", ("backward", "overwrite")),
        (SWITCH, "node.made_from[0].grad +=", "node.made_from[0].grad =", ("tanh", "overwrite")),
        (SWITCH, "        self.grad = 1.0\n", "", ("backward", "seed")),
    ],
)
def test_a_fault_of_backward_is_told_from_a_fault_of_a_rule(source, old, new, expected):
    assert [fault[:2] for fault in faults(edited(source, old, new))] == [expected]


def test_a_method_that_we_do_not_know_is_checked_by_nudging_and_others_are_left_alone():
    extra = """    def cube(self):
        out = Value(self.data**3, (self,))
        out._backward = lambda: setattr(self, "grad", self.grad + SLOPE * out.grad)
        return out

    def detach(self):
        return Value(self.data)

    def explode(self):
        raise RuntimeError

    def __neg__"""
    source = edited(LECTURE, "    def __neg__", extra)
    assert faults(source.replace("SLOPE", "3 * self.data**2")) == []
    assert [f[:2] for f in faults(source.replace("SLOPE", "3 * self.data"))] == [("cube", "rule")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= data, 0.0", "= round(data, 4), 0.0"),
        ("math.log(self.data)", "math.log(self.data + 1e-6)"),
        ("self.grad = 1.0\n", "self.grad = 1.0\n        print('going back')\n"),
        ("        assert isinstance(k, (int, float))\n", ""),
        ("(int, float)", "int"),
        ("    def __neg__", "    def add(self, g):\n        self.grad += g\n\n    def __neg__"),
    ],
)
def test_what_is_a_matter_of_taste_is_no_fault(old, new):
    assert check(load(edited(LECTURE, old, new))).status == "right"


@pytest.mark.parametrize(
    "source",
    [
        FORWARD_ONLY,
        FORWARD_ONLY + "\n    def backward(self):\n        raise NotImplementedError\n",
        FORWARD_ONLY.replace("op\n", "op\n        self.grad, self._backward = 0, lambda: 0\n", 1),
        LECTURE[: LECTURE.index("    def backward")],
    ],
)
def test_an_engine_without_a_backward_pass_is_incomplete(source):
    report = check(load(source))
    assert (report.status, report.faults) == ("incomplete", ()) and 0 < report.score < 1


@pytest.mark.parametrize(
    ("source", "factor"),
    [
        (ARRAYS, 1.001),
        (edited(LECTURE, "= data, 0.0", "= round(data, 4), 0.0"), 1.03),
        (edited(LECTURE, "= data, 0.0", "= round(data, 6), 0.0"), 1.001),
        (edited(LECTURE, "= data, 0.0", "= round(data, 8), 0.0"), 1.0001),
    ],
    ids=["float32", "4 decimals", "6 decimals", "8 decimals"],
)
def test_a_forward_pass_that_rounds_is_judged_as_finely_as_its_rounding_allows(source, factor):
    assert faults(source) == []
    wrong = edited(source, "(1 - out.data**2)", f"{factor} * (1 - out.data**2)")
    assert [fault[:2] for fault in faults(wrong)] == [("tanh", "rule")]


def test_code_that_the_collector_runs_beside_a_rule_is_not_taken_for_part_of_it():
    hook = eval(compile("lambda *_: None", "other.py", "eval"))
    rule = eval(compile("lambda: [[] for _ in range(10_000)]", "mine.py", "eval"))
    gc.callbacks.append(hook)
    try:
        run, _ = lines.watch(rule)
    finally:
        gc.callbacks.remove(hook)
    assert {at.file for at in run} == {"mine.py"}


def test_an_absent_operation_counts_only_if_it_is_required():
    report = check(load(PAIRS), require=["add", "ReLU"])
    assert (report.status, report.score, report.notes[0]) == ("incomplete", 3 / 4, "It lacks relu.")


def test_a_fault_shows_a_tiny_example_and_a_hint_that_is_not_the_answer():
    report = check(load(edited(LECTURE, "return -self + other", "return self - other  # <b>")))
    assert "At x = 3, 5 - x should be 2, but is -2." in repr(report)
    assert "other - self" not in repr(report) and "Hint: Python calls __rsub__" in repr(report)
    assert "# &lt;b&gt;" in report._repr_html_()


def test_what_is_no_class_of_nodes_is_refused():
    with pytest.raises(TypeError, match="the class itself"):
        check(load(PAIRS)(1.0))
    with pytest.raises(TypeError, match="how to make one"):
        check(dict)


def test_a_switch_that_makes_a_leaf_trainable_is_found_whatever_it_is_called():
    source = edited(
        PAIRS,
        *("edges=()):", "edges=(), learns=False):\n        self.learns = learns or bool(edges)"),
        *("self.total += upstream", "self.total += upstream * self.learns"),
    )
    assert check(load(source))


def test_a_rule_that_uses_a_node_for_its_number_is_blamed_and_not_the_operator():
    class Node:
        def __init__(self, data, operands=()):
            self.data, self.grad, self.operands, self.push = data, 0.0, operands, lambda: None

        def __add__(self, other):
            result = Node(self.data + other.data, (self, other))

            def push():
                self.grad += result.grad
                other.grad += result.grad

            result.push = push
            return result

        def __mul__(self, other):
            result = Node(self.data * other.data, (self, other))

            def push():
                self.grad += other * result.grad
                other.grad += self.data * result.grad

            result.push = push
            return result

    assert [fault.source for fault in check(Node).faults] == ["self.grad += other * result.grad"]
