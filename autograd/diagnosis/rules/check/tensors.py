"""Trying a class whose nodes hold arrays. The probe takes each entry for an operand of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from autograd.analysis.arrays.steps import shape_text
from autograd.analysis.formatting import raised
from autograd.capture.engines import lines
from autograd.capture.engines.fields import methods_of, put
from autograd.capture.engines.reader import Node, Reader, required
from autograd.capture.engines.trying import trying
from autograd.diagnosis.rules.blame import lines_of, making_line
from autograd.diagnosis.rules.by_hand.comparing import Difference, Precision, difference
from autograd.diagnosis.rules.by_hand.wording import fault_of, hint_for
from autograd.diagnosis.rules.check.catalogue import Operation
from autograd.diagnosis.rules.check.hints import hint
from autograd.diagnosis.rules.check.report import HALF, RIGHT, UNTRIED, Row
from autograd.diagnosis.rules.check.tensor_cases import (
    NAMES,
    PLAIN,
    USUAL,
    ArrayCase,
    array_cases,
    entrywise_cases,
)
from autograd.diagnosis.rules.fault import Fault
from autograd.diagnosis.rules.probe import Slope, probe
from autograd.origin import Position

# A nudge, and how far off its slope may be, by the number of bytes in the engine's floats.
_NUDGING = {8: (1e-6, 1e-6), 4: (1e-2, 5e-3)}


def is_for_arrays(reader: Reader, working: Sequence[Operation]) -> bool:
    """Most classes can be handed an array, and some keep even one number in one.

    A class is meant for arrays if it has an operation that only arrays need, such as @ or sum. So
    is one that shapes its gradient like its data, if all that is `working` also takes an array.
    """
    leaf: Any = reader.leaf

    def holds(node: Node, field: str, shape: tuple[int, ...]) -> bool:
        held = getattr(node, field, None)
        return isinstance(held, np.ndarray | np.floating) and held.shape == shape

    def works(result: Node) -> bool:
        held = getattr(result, reader.data_field)
        return isinstance(held, np.ndarray | np.floating) and not reader.is_leaf(result)

    def takes_arrays(operation: Operation) -> bool:
        case = next(entrywise_cases(operation), None)
        fault = case and not case.optional and _Trial(reader, case).forward()
        return not (fault and fault.error)

    signs: list[Callable[[Node], bool]] = [
        lambda x: works(x @ leaf(np.ones((3, 4)))),
        lambda x: works(x.matmul(leaf(np.ones((3, 4))))),
        lambda x: works(x.dot(leaf(np.ones((3, 4))))),
        lambda x: works(x.sum()),
        lambda x: works(x.mean()),
        lambda x: works(x[0]),
        lambda x: holds(x, reader.grad_field, PLAIN) and all(map(takes_arrays, working)),
    ]
    for sign in signs:
        with trying():
            if holds(x := leaf(np.ones(PLAIN)), reader.data_field, PLAIN) and sign(x):
                return True
    return False


class TensorExamination:
    """It amends the `rows` and the `faults` that single numbers gave."""

    def __init__(self, reader: Reader, rows: dict[str, Row], faults: list[Fault]) -> None:
        self._reader, self.rows, self.faults = reader, rows, faults
        self.unwritten: list[str] = []  # optional forms whose backward pass raises

    def run(self, cls: type, operations: Sequence[Operation], untried: Iterable[str]) -> None:
        for operation in operations:
            if self.rows[operation.name].backward == RIGHT and operation.name not in USUAL:
                self._try(operation.name, operation.method, entrywise_cases(operation), True)
        methods = methods_of(cls)
        usual = sorted(x for x in USUAL if hasattr(cls, NAMES.get(x, x)))
        for name in dict.fromkeys([*untried, *usual]):
            if self.rows.get(name, Row(name, RIGHT, RIGHT, 1)).backward == RIGHT:
                self._try(name, methods.get(NAMES.get(name, name)), array_cases(name), False)

    def _try(self, name: str, method: Any, cases: Iterable[ArrayCase], must_run: bool) -> None:
        """With `must_run`, the first case may not be refused."""
        for n, case in enumerate(cases):
            trial = _Trial(self._reader, case)
            fault = trial.forward()
            if not fault and not trial.is_a_function():
                return
            is_refused = fault and (fault.error or fault.symptom == "no node")
            if is_refused and (n or case.optional or not must_run):
                continue
            fault = fault or trial.backward()
            does_not_fit = fault and fault.mistake in ("crash", "shape", "broadcast")
            if does_not_fit and case.optional and not case.broadcasts:
                self.unwritten.append(trial.described)
                continue
            self.rows[name] = Row(name, RIGHT, RIGHT, 1.0)
            if fault:
                return self._blame(name, method, trial, fault)

    def _blame(self, name: str, method: Any, trial: _Trial, fault: Fault) -> None:
        run, at = trial.lines(method, fault)
        base = next((x for x in self.faults if x.position in run and x.op != name), None)
        is_its_own = method and at in lines_of(method) and (not base or base.position != at)
        verdict = f"needs {base.op}" if base and not is_its_own else fault.mistake
        cells = (verdict, UNTRIED) if fault.in_forward else (RIGHT, verdict)
        self.rows[name] = Row(name, *cells, 0.0 if fault.in_forward else HALF)
        if base and not is_its_own:
            self.rows[name] = self.rows[name]._replace(needs=base.op)
        else:
            said = fault.hint or hint(name, fault, "")
            self.faults.append(replace(fault, op=name, hint=said).at(at))


class _Trial:
    def __init__(self, reader: Reader, case: ArrayCase) -> None:
        self._reader, self._case, rng = reader, case, np.random.default_rng(0)
        # The entries stay well apart from 0 and from each other, where kinks are.
        sizes = (
            rng.permutation(np.linspace(0.3, 0.9, 1 + sum(map(np.prod, case.shapes))) ** 2) + 0.1
        )
        signs = 1 if case.is_positive else rng.choice([-1, 1], len(sizes))
        entries = iter(np.round(sizes * signs * (1 + (len(sizes) < 14)), 3))
        self._points = [
            np.fromiter(entries, float, int(np.prod(x))).reshape(x) for x in case.shapes
        ]
        self._upstream = np.empty(0)
        shapes = " and ".join(f"{n} is {shape_text(x)}" for n, x in zip("xy", case.shapes))
        self.described, self._start = f"{case.text} if {shapes}", f"If {shapes}, "

    def _run(self, points: Sequence[Any]) -> tuple[Node, list[Node]]:
        assert self._reader.leaf
        if self._reader.tape:
            self._reader.tape.entries().clear()
        leaves = [self._reader.leaf(each.copy()) for each in points]
        return self._case.build(*leaves), leaves

    def _data(self, node: Node) -> Any:
        return np.asarray(getattr(node, self._reader.data_field))

    def forward(self) -> Fault | None:
        case, said = self._case, f"{self._start}{self._case.text}"
        with trying() as attempt, np.errstate(all="ignore"):
            out, _ = self._run(self._points)
        if error := attempt.error:
            return Fault(
                "", "crash", f"{said} raises {raised(error)}.", error=error, in_forward=True
            )
        if not self._reader.is_node(out):
            message = f"{said} gives no node."
            return Fault("", "forward", message, symptom="no node", in_forward=True)
        got = self._data(out)
        true = case.true(*self._points) if case.true else got
        self._upstream = np.round(np.random.default_rng(1).uniform(0.5, 2, got.shape), 1)
        if not (
            got.size == true.size
            and np.allclose(got.ravel(), true.ravel(), 1e-3, 1e-3, equal_nan=True)
        ):
            return Fault(
                "", "forward", f"{said} gives other numbers than NumPy does.", in_forward=True
            )
        return None

    def is_a_function(self) -> bool:
        """False for dropout, which is random, and for `detach`, which cuts the graph."""
        with trying(), np.errstate(all="ignore"):
            (first, _), (second, _) = self._run(self._points), self._run(self._points)
            self._reader.look_around()
            is_linked = not self._reader.is_leaf(second) or self._case.true is not None
            return bool(is_linked and np.array_equal(self._data(first), self._data(second)))
        return False

    def _true_gradients(self) -> tuple[list[Any], float]:
        nudge, doubt = _NUDGING.get(self._data(self._run(self._points)[0]).itemsize, _NUDGING[4])

        def moved(slot: int, index: Any, by: float) -> float:
            points = [each.copy() for each in self._points]
            points[slot][index] += by
            return float(np.sum(self._data(self._run(points)[0]) * self._upstream))

        flat = [
            [(moved(n, i, nudge) - moved(n, i, -nudge)) / (2 * nudge) for i in np.ndindex(x.shape)]
            for n, x in enumerate(self._points)
        ]
        gradients = [np.round(np.reshape(g, x.shape), 7) for g, x in zip(flat, self._points)]
        return gradients, doubt * max(1.0, *(np.abs(each).max() for each in gradients))

    def _set_gradient(self, node: Node, numbers: Any) -> None:
        reader, data = self._reader, self._data(node)
        assert reader.leaf
        array = np.array(
            np.broadcast_to(numbers, data.shape), dtype=np.result_type(data, np.float32)
        )
        is_wrapped = reader.grads_are_nodes or reader.is_node(
            getattr(node, reader.grad_field, None)
        )
        put(node, reader.grad_field, reader.leaf(array) if is_wrapped else array)  # type: ignore[arg-type]

    def _gradient(self, leaf: Node) -> Any:
        held = getattr(leaf, self._reader.grad_field, None)
        held = self._data(held) if self._reader.is_node(held) else held
        numbers = np.array(0.0 if held is None else held, dtype=float)
        return np.full(self._data(leaf).shape, numbers) if not numbers.ndim else numbers

    def _pass_back(self, out: Node, leaves: list[Node], upstream: float, start: float) -> None:
        """By the rules alone, if they can be run apart, and else by the engine's own backward()."""
        reader: Any = self._reader
        seed = upstream * self._upstream
        if reader.step:
            for node in (order := reader.in_order(out)) + leaves:
                self._set_gradient(
                    node, seed if node is out else start * any(node is x for x in leaves)
                )
            for node in reversed(order):
                getattr(node, reader.step, tuple)()
        elif reader.backward and reader.backward.__code__.co_argcount > 1 and reader.backward_name:
            takes_a_node = required(reader.backward) > 2 or reader.grads_are_nodes
            reader.backward(out, reader.leaf(seed) if takes_a_node else seed)
        elif reader.backward:
            weighted = out * reader.leaf(seed)
            reader.backward(weighted.sum() if hasattr(weighted, "sum") else weighted)

    def _gradients(self, upstream: float = 1.0, start: float = 0.0) -> list[Any]:
        out, leaves = self._run(self._points)
        with np.errstate(all="ignore"):
            self._pass_back(out, leaves, upstream, start)
        return list(map(self._gradient, leaves))

    def backward(self) -> Fault | None:
        text, (true, doubt) = self._case.text, self._true_gradients()
        with trying() as attempt:
            got = self._gradients()
        if error := attempt.error:
            mistake = (
                "broadcast" if self._case.broadcasts and "broadcast" in str(error) else "crash"
            )
            message = f"{self._start}the backward pass of {text} raises {raised(error)}."
            return Fault("", mistake, message, hint_for(mistake), error=error)
        sizes = [n for each in (*self._points, self._upstream) for n in (*each.shape, each.size)]
        for slot, (own, right) in enumerate(zip(got, true)):
            slopes = [Slope({n: 1.0}, x, doubt) for n, x in enumerate(right.flat)]
            fault: Fault | None = Fault()
            if np.squeeze(own).shape == np.squeeze(right).shape:

                def rule(upstream: float, start: float, slot: int = slot) -> list[float]:
                    return list(self._gradients(upstream, start)[slot].flat)

                fault = probe(rule, slopes, alone=bool(self._reader.step)).fault
            if fault and fault.mistake in ("overwrite", "upstream"):
                return replace(
                    fault,
                    message=f"{self._start}the rule of {text} is wrong: {fault.message}.",
                    slot=slot,
                )
            if fault:
                is_a_mean = text.startswith(("x.mean", "x.var", "x.std"))  # so it does divide
                how = difference(own, right, Precision(10 * doubt, 0.0), () if is_a_mean else sizes)
                if "[[" in text and how.mistake == "rule":
                    how = Difference("partial", "an entry that is picked twice has only one share")
                name = "xy"[slot]
                found = fault_of(
                    f"{name}'s gradient from {text}", f"∂L/∂{name}", how, None, (own, right)
                )
                return replace(found, message=self._start + found.message, slot=slot)
        return None

    def lines(self, method: Any, fault: Fault) -> tuple[list[Position], Position | None]:
        """The lines that the case runs, and the one to blame."""
        made, _ = lines.watch(lambda: self._run(self._points))
        if fault.in_forward:
            at = fault.error and lines.raised_at(fault.error)
            return made, at or (method and making_line(method, lambda: self._run(self._points)))
        out, leaves = self._run(self._points)
        run, writer = lines.watch(
            lambda: self._pass_back(out, leaves, 1.0, 0.0),
            lambda: repr(getattr(leaves[fault.slot], self._reader.grad_field, None)),
        )
        at = (fault.error and lines.raised_at(fault.error)) or writer
        # One helper may do the adding for every operation. The derivative is on a line of its own.
        upto = run[: len(run) - run[::-1].index(at)] if at in run else run
        own = [each for each in upto if method and each in lines_of(method)]
        return made + run, own[-1] if own else at or lines.definition(method)
