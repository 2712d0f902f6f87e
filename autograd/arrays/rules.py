"""The table of array rules: what the scalar edges of each call add up to.

It writes the equations of a page, whose numbers all come from the scalar graph. When a hand-written
backward pass is checked, it stands in for the scalars. The tests hold each rule to that graph.

A rule is NumPy code. In it the operands are a, b, c and so on, the result is `out`, and the
result's gradient is `dout`. An entrywise call takes its rule from `ops.py`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from autograd import ops
from autograd.arrays.blocks import Shape

LETTERS = "abcdefgh"


class Call(NamedTuple):
    kind: str
    shape: Shape  # of the result
    shapes: Sequence[Shape]  # of the operands
    details: Mapping[str, Any]
    has_ties: bool = False  # whether entries tie for a maximum or a minimum, and so share


def formula(call: Call) -> str:
    """What the call computes. Empty if it is not in the table."""
    kind, _, shapes, details, _ = call
    if kind == "entrywise":
        return str(details["op"].formula)
    if kind == "einsum":
        operands = ", ".join(LETTERS[: len(shapes)])
        return f"einsum('{','.join(details['inputs'])}->{details['result']}', {operands})"
    if "axes" in details:
        return f"a.{kind}({_axes(details['axes'], len(shapes[0]), details['keepdims'])})"
    return _FORMULAS.get(kind, "")


_FORMULAS = {
    "matmul": "a @ b",
    "affine": "a @ b + c",
    "clip": "clip(a, b, c)",
    "softmax": "softmax(a)",
    "cross_entropy": "cross_entropy(a, b)",
}


def rule(call: Call, slot: int) -> str:
    """What one operand's gradient gains. Empty if the table has no rule for that."""
    kind, shape, shapes, details, _ = call
    if kind in ("matmul", "affine") and slot < 2:
        return _of_a_product(shapes[0], shapes[1], shape, slot)
    if local := local_derivative(call, slot):
        return summed_back(_times_dout(local), shape, shapes[slot])
    if kind == "einsum":
        return _of_an_einsum(call, slot)
    if kind == "softmax":
        axis = details["axis"] % len(shape)
        return f"out * (dout - (dout * out).sum({_axes([axis], len(shape), len(shape) > 1)}))"
    if kind == "cross_entropy":
        rows = math.prod(shapes[0][:-1])
        return "dout * (softmax(a) - b)" + f" / {rows}" * (rows > 1)
    return _of_a_reduction(call) if "axes" in details else ""


def local_derivative(call: Call, slot: int) -> str:
    """For a call that works entry by entry, or empty."""
    if call.kind == "entrywise":
        op = call.details["op"]
        if op is ops.WHERE and call.details.get("is_a_mask"):
            return ("0", "a", "1 - a")[slot]
        return (
            f"({op.derivatives[slot]}) + (a == b) / 2"
            if call.has_ties
            else str(op.derivatives[slot])
        )
    if call.kind == "clip" and slot == 0:
        return "(a >= b) * (a <= c)"
    return "1" if (call.kind, slot) == ("affine", 2) else ""


def _times_dout(local: str) -> str:
    short = {"1": "dout", "-1": "-dout", "1 / a": "dout / a", "1 / b": "dout / b"}
    return short.get(local, f"dout * ({local})")


def broadcast_axes(large: Shape, small: Shape) -> list[int]:
    """The axes along which an operand was repeated to fit the result."""
    padded = (0,) * (len(large) - len(small)) + small
    return [n for n, size in enumerate(large) if padded[n] != size]


def summed_back(gradient: str, large: Shape, small: Shape) -> str:
    """An entry that was used many times gets the sum over all its uses.

    >>> summed_back("dout", (4, 3), (3,)), summed_back("dout", (4, 3), (4, 1))
    ('(dout).sum(axis=0)', '(dout).sum(axis=1, keepdims=True)')
    """
    if not (axes := broadcast_axes(large, small)):
        return gradient
    summed = f"({gradient}).sum({_axes(axes, len(large), len(small) == len(large))})"
    is_complete = len(small) in (len(large), len(large) - len(axes))
    return summed if is_complete else f"{summed}.reshape({_listed(small)})"


def _axes(axes: Sequence[int], of: int, keepdims: bool) -> str:
    chosen = [f"axis={axes[0] if len(axes) == 1 else tuple(axes)}"] if len(axes) < of else []
    return ", ".join(chosen + ["keepdims=True"] * keepdims)


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers)) or "()"


def _of_a_product(a: Shape, b: Shape, out: Shape, slot: int) -> str:
    """dX = dY @ W.T and dW = X.T @ dY. A vector has no .T, and a stack is turned with .mT."""
    if min(len(a), len(b)) == 1:
        if max(len(a), len(b)) > 2:
            batch = "pqrstuvw"[: max(len(a), len(b)) - 2]
            inputs = [batch + "ij", "j"] if len(b) == 1 else ["j", batch + "jk"]
            details = {"inputs": inputs, "result": batch + ("i" if len(b) == 1 else "k")}
            return _of_an_einsum(Call("einsum", out, (a, b), details), slot)
        rules = {
            (1, 1): ("dout * b", "dout * a"),
            (2, 1): ("outer(dout, b)", "a.T @ dout"),
            (1, 2): ("dout @ b.T", "outer(a, dout)"),
        }
        return rules[len(a), len(b)][slot]
    turned = "T" if len((b, a)[slot]) == 2 else "mT"
    product = f"a.{turned} @ dout" if slot else f"dout @ b.{turned}"
    own = (a, b)[slot]
    return summed_back(product, out[:-2] + own[-2:], own)


def _of_an_einsum(call: Call, slot: int) -> str:
    """The operand and the result change places. That needs each of its letters to be elsewhere."""
    inputs, result = call.details["inputs"], call.details["result"]
    own, others = inputs[slot], {n: each for n, each in enumerate(inputs) if n != slot}
    sizes = {pair for each, shape in zip(inputs, call.shapes) for pair in zip(each, shape)}
    is_broadcast = len(sizes) > len(dict(sizes))
    if (
        is_broadcast
        or len(set(own)) < len(own)
        or not set(own) <= {*result, *"".join(others.values())}
    ):
        return ""
    operands = ", ".join(["dout", *(LETTERS[n] for n in others)])
    return f"einsum('{','.join([result, *others.values()])}->{own}', {operands})"


def _of_a_reduction(call: Call) -> str:
    kind, _, (shape,), details, has_ties = call
    axes, size = details["axes"], math.prod(shape[n] for n in details["axes"])
    # Leading axes come back by broadcasting. Any other has to be put back with None.
    is_lined_up = details["keepdims"] or axes == tuple(range(len(axes)))
    index = ", ".join("None" if n in axes else ":" for n in range(len(shape)))
    dout, out = (name if is_lined_up else f"{name}[{index}]" for name in ("dout", "out"))
    along = _axes(axes, len(shape), axes != tuple(range(len(axes))))
    apart, degrees = f"(a - a.mean({along}))", size - details.get("ddof", 0)
    chosen = f"{dout} * (a == {out})" + f" / (a == {out}).sum({along})" * has_ties
    return {
        "sum": f"broadcast_to({dout}, {shape})",
        "mean": f"broadcast_to({dout}, {shape}) / {size}",
        "max": chosen,
        "min": chosen,
        "var": f"{dout} * 2 * {apart} / {degrees}",
        "std": f"{dout} * {apart} / ({degrees} * {out})",
        "norm": f"{dout} * a / {out}",
    }.get(kind, "")
