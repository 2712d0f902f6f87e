"""Writing a function in LLVM's IR. Arithmetic on a `Register` computes nothing: it adds a line.

>>> f = Function("twice", [FLOAT], returns=FLOAT)
>>> print(f.finish(f.arguments[0] * 2))
define double @twice(double %a0) nounwind {
  %r0 = fmul double %a0, 0x4000000000000000
  ret double %r0
}
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias


class Type(NamedTuple):
    scalar: str
    lanes: int = 1  # a vector has more than one

    def __str__(self) -> str:
        return self.scalar if self.lanes == 1 else f"<{self.lanes} x {self.scalar}>"

    def times(self, lanes: int) -> Type:
        return Type(self.scalar, lanes)


FLOAT, INTEGER, SHORT, POINTER, VOID = map(Type, ("double", "i64", "i32", "ptr", "void"))
Operand: TypeAlias = "Register | float"


class Register:
    """A number, a vector of them, or a pointer. Adding n to a pointer moves it on by 8n bytes."""

    def __init__(self, function: Function, type_: Type, text: str) -> None:
        self.function, self.type, self.text = function, type_, text

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    def like(self, other: Operand) -> Register:
        return other if isinstance(other, Register) else self.function.constant(other, self.type)

    def instruction(self, name: str, other: Operand) -> Register:
        name = f"f{name}" if self.type.scalar == "double" else name
        return self.function.line(self.type, f"{name} {self}, {self.like(other).text}")

    def __add__(self, other: Operand) -> Register:
        return self.at(other) if self.type == POINTER else self.instruction("add", other)

    def __sub__(self, other: Operand) -> Register:
        return self.instruction("sub", other)

    def __mul__(self, other: Operand) -> Register:
        return self.instruction("mul", other)

    def __truediv__(self, other: Operand) -> Register:
        return self.instruction("div", other)

    def __and__(self, other: Operand) -> Register:
        return self.instruction("and", other)

    def __neg__(self) -> Register:
        return self.function.line(self.type, f"fneg {self}")

    def __pos__(self) -> Register:
        return self

    def __abs__(self) -> Register:
        return self.intrinsic("fabs")

    def _compare(self, how: str, other: Operand) -> Register:
        """As in Python, any comparison with NaN is false."""
        name = f"icmp {'' if how == 'eq' else 's'}{how}"
        name = f"fcmp o{how}" if self.type.scalar == "double" else name
        truth = Type("i1", self.type.lanes)
        return self.function.line(truth, f"{name} {self}, {self.like(other).text}")

    def __lt__(self, other: Operand) -> Register:
        return self._compare("lt", other)

    def __le__(self, other: Operand) -> Register:
        return self._compare("le", other)

    def __gt__(self, other: Operand) -> Register:
        return self._compare("gt", other)

    def __ge__(self, other: Operand) -> Register:
        return self._compare("ge", other)

    def equals(self, other: Operand) -> Register:
        return self._compare("eq", other)

    def choose(self, yes: Operand, no: Operand) -> Register:
        """`yes if self else no`, lane by lane. Two plain numbers are taken as floats."""
        registers = [each for each in (yes, no) if isinstance(each, Register)]
        model = (
            registers[0] if registers else self.function.constant(0, FLOAT.times(self.type.lanes))
        )
        return self.function.line(model.type, f"select {self}, {model.like(yes)}, {model.like(no)}")

    def at_most(self, most: Operand) -> Register:
        return (self > most).choose(most, self)

    def at_least(self, least: Operand) -> Register:
        return (self < least).choose(least, self)

    def cast(self, how: str, to: Type) -> Register:
        to = to.times(self.type.lanes)
        return self.function.line(to, f"{how} {self} to {to}")

    def intrinsic(self, name: str, *others: Operand) -> Register:
        """A function of floats that LLVM has built in."""
        suffix = "f64" if self.type.lanes == 1 else f"v{self.type.lanes}f64"
        return self.function.call(self.type, f"llvm.{name}.{suffix}", self, *map(self.like, others))

    # --- Vectors ---

    def lane(self, n: int) -> Register:
        if self.type.lanes == 1:
            return self
        return self.function.line(self.type.times(1), f"extractelement {self}, i32 {n}")

    def shuffled(self, lanes: Sequence[int], other: Register | None = None) -> Register:
        """A vector of these lanes. Those of `other` are numbered after this one's."""
        order = f"<{len(lanes)} x i32> <{', '.join(f'i32 {n}' for n in lanes)}>"
        text = f"shufflevector {self}, {other or self}, {order}"
        return self.function.line(self.type.times(len(lanes)), text)

    def repeated(self, lanes: int) -> Register:
        return self if lanes == 1 else self.function.vector([self] * 2).shuffled([0] * lanes)

    # --- Pointers ---

    def at(self, index: Operand, item: Type = FLOAT) -> Register:
        where = index if isinstance(index, Register) else f"i64 {index}"
        return self.function.line(POINTER, f"getelementptr {item}, {self}, {where}")

    def load(self, type_: Type = FLOAT) -> Register:
        return self.function.line(type_, f"load {type_}, {self}, align 1")

    def store(self, number: Register) -> None:
        self.function.line(VOID, f"store {number}, {self}, align 1")

    def prefetch(self) -> None:
        """A hint to bring this place into the cache. It is harmless at any address."""
        hints = (self.function.constant(n, SHORT) for n in (0, 3, 1))  # to read, nearest, data
        self.function.call(VOID, "llvm.prefetch.p0", self, *hints)


class Variable:
    """A register is written once. This can be written again, as in a loop."""

    def __init__(self, first: Register) -> None:
        self._type, self._place = first.type, first.function.reserve(first.type)
        self.now = first

    @property
    def now(self) -> Register:
        return self._place.load(self._type)

    @now.setter
    def now(self, number: Register) -> None:
        self._place.store(number)


class Function:
    def __init__(self, name: str, arguments: Sequence[Type], returns: Type = VOID) -> None:
        self.arguments = [Register(self, each, f"%a{n}") for n, each in enumerate(arguments)]
        self._head = [
            f"define {returns} @{name}({', '.join(map(str, self.arguments))}) nounwind {{"
        ]
        self._lines: list[str] = []
        self._declarations: dict[str, None] = {}

    def finish(self, result: Register | None = None) -> str:
        """The IR, as a module of its own."""
        ending = [f"  ret {result or VOID}", "}"]
        return "\n".join([*self._declarations, *self._head, *self._lines, *ending])

    def line(self, type_: Type, text: str) -> Register:
        name = f"%r{len(self._lines)}"
        self._lines.append(f"  {text}" if type_ == VOID else f"  {name} = {text}")
        return Register(self, type_, name)

    def constant(self, number: float, type_: Type = FLOAT) -> Register:
        text = f"0x{struct.pack('>d', number).hex()}" if type_.scalar == "double" else str(number)
        return Register(self, type_, text if type_.lanes == 1 else f"splat ({type_.scalar} {text})")

    def vector(self, items: Sequence[Register]) -> Register:
        if len(items) == 1:
            return items[0]
        whole = Register(self, items[0].type.times(len(items)), "poison")
        for n, item in enumerate(items):
            whole = self.line(whole.type, f"insertelement {whole}, {item}, i32 {n}")
        return whole

    def call(self, returns: Type, callee: str | Register, *arguments: Register) -> Register:
        """Of a pointer, or by name of a pure function, such as the C library's `sin`."""
        if isinstance(callee, str):
            types = ", ".join(str(each.type) for each in arguments)
            self._declarations[f"declare {returns} @{callee}({types}) nounwind memory(none)"] = None
        name = f"@{callee}" if isinstance(callee, str) else callee.text
        return self.line(returns, f"call {returns} {name}({', '.join(map(str, arguments))})")

    def reserve(self, type_: Type) -> Register:
        place = Register(self, POINTER, f"%v{len(self._head)}")
        self._head.append(f"  {place.text} = alloca {type_}")
        return place

    @contextmanager
    def when(self, test: Register) -> Iterator[None]:
        """`if test:`"""
        n = len(self._lines)
        self._lines += [f"  br {test}, label %yes{n}, label %end{n}", f"yes{n}:"]
        yield
        self._lines += [f"  br label %end{n}", f"end{n}:"]

    @contextmanager
    def loop(self, stop: Register, step: Operand = 1, start: Operand = 0) -> Iterator[Register]:
        """`for i in range(start, stop, step):`"""
        counter, n = Variable(stop.like(start)), len(self._lines)
        self._lines += [f"  br label %test{n}", f"test{n}:"]
        test = (i := counter.now) < stop
        self._lines += [f"  br {test}, label %body{n}, label %end{n}", f"body{n}:"]
        yield i
        counter.now = i + step
        self._lines += [f"  br label %test{n}", f"end{n}:"]
