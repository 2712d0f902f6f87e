"""Running a function so that its nodes can be compared with those of a run at a nudged point."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from autograd.capture.engines.dialect import Dialect
from autograd.capture.engines.discovery import reader_for
from autograd.capture.engines.fields import as_number
from autograd.capture.engines.mirror import is_node
from autograd.capture.engines.reader import Node
from autograd.capture.engines.recognition import close
from autograd.capture.programs.recorder import Recorder
from autograd.engine import Value
from autograd.interop.forms import in_form
from autograd.support.objects import attributes_of


class Run:
    """One call of `f`, with its nodes under keys that line up with those of other calls."""

    def __init__(
        self,
        f: Callable[[Any], Any],
        point: Sequence[float],
        shape: tuple[int, ...],
        value: Any,
        dialect: Dialect | None,
    ) -> None:
        cls = value if isinstance(value, type) else type(value(0.5))
        # Another engine's nodes as they are made, each with the attributes that it starts with.
        born: list[tuple[Node, dict[str, Any]]] = []
        recorder = Recorder(lambda *_: False)
        recorder.follow(cls, lambda node: born.append((node, attributes_of(node))))
        with contextlib.nullcontext() if issubclass(cls, Value) else recorder.recording():
            self.inputs = [value(x) for x in point]
            self.root = f(in_form(iter(self.inputs), shape, are_values=True))
        if not (is_node(self.root) or (dialect and attributes_of(self.root))):
            raise TypeError(f"f must return one node, got {self.root!r:.60}")
        self.reader = reader = reader_for(self.root, dialect)
        ours = isinstance(self.root, Value)
        self.operands_of: Callable[[Any], Sequence[Any]] = (
            (lambda node: node.operands) if ours else reader.operands
        )
        self.origins = recorder.origins
        self.nodes = reader.in_order(self.root)[::-1]
        # Another engine may keep operands in sets, so its nodes are numbered as they are made.
        places = {
            id(node): n for n, node in enumerate(self.nodes if ours else (v for v, _ in born))
        }
        self.keys: dict[int, Hashable] = {
            id(node): places.get(id(node), ("older", id(node))) for node in self.nodes
        }
        self.data = {self.keys[id(node)]: reader.data(node) for node in self.nodes}
        self.structure = {self.keys[id(node)]: self._wiring(node) for node in self.nodes}
        firsts = [(node, as_number(state.get(reader.data_field))) for node, state in born]
        self.changed = [
            (node, x)
            for node, x in (*zip(self.inputs, point), *firsts)
            if x is not None and id(node) in self.keys and not close(reader.data(node), x)
        ]

    def _wiring(self, node: Any) -> tuple[str, set[Hashable]]:
        operation = node.op.name if isinstance(node, Value) else self.reader.symbol(node)
        return operation, {self.keys[id(operand)] for operand in self.operands_of(node)}
