"""Running the rule of every node in a large graph, at little cost.

Most engines give each node a closure that only reads and writes `data` and `grad`. Whether a piece
of code is like that is worked out once. The closure itself is still run for every node, because a
rule may be wrong for some numbers alone. Any other rule needs the care of `Reader.passed`.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from types import CodeType, FunctionType, MemberDescriptorType, NoneType

from autograd.capture.engines.fields import PLAIN_NUMBERS, codes_in, methods_of
from autograd.capture.engines.reader import Node, Reader

_ATTRIBUTE_HOOKS = {"__setattr__", "__getattr__", "__getattribute__"}


class PlainRules:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._is_plain = functools.cache(self._names_only_the_two_fields)
        family, fields = reader.family, (reader.data_field, reader.grad_field)
        kinds = {type(getattr(family, name, None)) for name in fields}
        self._may_be_plain = (
            kinds <= {*PLAIN_NUMBERS, NoneType, MemberDescriptorType}  # neither is a property
            and _ATTRIBUTE_HOOKS.isdisjoint(methods_of(family))
            and not (reader.user_fields or reader.stored)
        )

    def _names_only_the_two_fields(self, code: CodeType) -> bool:
        named = {name for each in codes_in(code) for name in each.co_names}
        has_arguments = code.co_argcount or code.co_kwonlyargcount
        return named <= {self._reader.data_field, self._reader.grad_field} and not has_arguments

    def passed(self, node: Node, operands: Sequence[Node]) -> list[float] | None:
        """The node's local derivatives. None if its closure could reach anything else, or fails."""
        reader = self._reader
        step = getattr(node, reader.step, None) if self._may_be_plain else None
        if type(step) is not FunctionType or not self._is_plain(step.__code__):
            return None
        data, grad, family = reader.data_field, reader.grad_field, reader.family
        saved = []
        for each in (node, *operands):
            held = getattr(each, grad, None)
            if type(each) is not family or type(held) not in PLAIN_NUMBERS:
                return None
            saved.append((each, getattr(each, data), held))
        try:
            if not _holds_only(step, node, operands):
                return None
            for operand in operands:
                setattr(operand, grad, 0.0)
            setattr(node, grad, 1.0)
            step()
            return [*map(reader.grad, operands)]
        except Exception:  # the careful way will meet the same error, and report it
            return None
        finally:
            for each, its_data, its_grad in saved:
                setattr(each, data, its_data)
                setattr(each, grad, its_grad)


def _holds_only(step: FunctionType, node: Node, operands: Sequence[Node]) -> bool:
    """Whether the closure's variables are these nodes and plain numbers, and nothing else."""
    for cell in step.__closure__ or ():
        if (held := cell.cell_contents) is node or type(held) in PLAIN_NUMBERS:
            continue
        for operand in operands:
            if held is operand:
                break
        else:
            return False
    return True
