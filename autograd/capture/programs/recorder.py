"""The recorder: it notes where another engine's nodes are made, and sees each backward pass.

It is a trace hook, which Python calls whenever a function starts. So it works for any engine, even
one that is defined in the program being watched. Our own backward() is simply wrapped.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType
from typing import Any, NoReturn

from autograd.capture.engines.derivatives import LIKE_BACKWARD
from autograd.capture.engines.dialect import Unreadable
from autograd.capture.engines.discovery import ARITHMETIC, reader_for
from autograd.capture.engines.fields import as_number, methods_of
from autograd.capture.engines.lines import is_theirs
from autograd.capture.engines.reader import Node, Reader, required
from autograd.capture.engines.recognition import named
from autograd.capture.programs import hooks
from autograd.capture.programs.births import Births, Origin, Origins, first_argument, module_name
from autograd.capture.programs.notebook import source_lines
from autograd.engine import Value
from autograd.origin import Position, is_library, is_third_party, position
from autograd.support.objects import closure_values

IN_PLACE = ("__iadd__", "__isub__", "__imul__", "__itruediv__")


Role = Callable[[FrameType], Any]


@dataclass
class Failure:
    """An operation that raised where ours would have given inf or NaN."""

    error: Exception
    method: str
    arguments: list[Any]  # nodes and plain numbers
    nodes: list[Node]
    origin: Origin


class Stop(BaseException):
    """Not an `Exception`, so that the program's handlers let it through."""


@dataclass(eq=False)
class Listener:
    """`before` is called with the root of each pass, and stops the program by returning True."""

    before: Callable[[Recorder, Node], bool]
    after: Callable[[], None] = lambda: None
    needs_origins: bool = True  # of the next pass's nodes


class Recorder:
    """Unless it `traces`, it sees no other engine, and costs the program no time."""

    def __init__(
        self, on_backward: Callable[[Recorder, Node], bool] | None = None, traces: bool = True
    ) -> None:
        self._traces = traces
        self.listeners = [Listener(on_backward)] if on_backward else []
        self.before_stopping: Callable[[], None] = lambda: None
        self.is_tracing = False
        self.in_a_loop = False  # whether the latest backward() was called from inside a loop
        self.origins: Origins = {}
        self.calls = 0
        self.called_at: Position | None = None
        self.stopped = False
        self.interrupted = False  # the hook was taken away, so a backward() may have been missed
        self.error: Exception | None = None  # raised by `on_backward`, and hidden from the program
        self.unread = ""  # why a backward() that ran was not counted
        self.elsewhere: set[str] = set()  # other threads or processes, where passes go unseen
        self._caller: tuple[CodeType, int] | None = None  # the instruction behind `called_at`
        self._others_hook: Any = None  # the trace hook that ours replaced, such as a debugger's
        self._passes: set[CodeType] = set()  # the functions that run a whole pass from a root
        self._classes: dict[type, bool] = {}  # whether each class may be a class of nodes
        self._roles: dict[CodeType, Role | None] = {}
        self._root_class: type = Value  # of the latest pass
        self._in_pass = False
        self._built = False  # a node has been made since the last pass
        self._births = Births()
        self._born_before_pass = 0
        self._on_born: Callable[[Node], None] | None = None

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """It may be opened again inside itself, as by a `watch` inside another."""
        if hooks.recorder_here() is self:
            self.resume()
            yield
            return
        with hooks.following_this_thread(self):
            hooks.wrap(Value, "backward")
            self._trace()
            try:
                yield
                self.interrupted = self.is_tracing and not self._has_the_hook()
            except Stop:
                pass
            finally:
                self.stop_tracing()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Nodes that we make inside, and passes that we run, are not taken for the program's."""
        if had_the_hook := self._has_the_hook():
            sys.settrace(self._others_hook)
        try:
            with self._not_counting():
                yield
        finally:
            if had_the_hook:
                self._trace()

    @contextlib.contextmanager
    def _not_counting(self) -> Iterator[None]:
        in_pass, self._in_pass = self._in_pass, True
        try:
            yield
        finally:
            self._in_pass = in_pass

    def follow(self, cls: type, on_born: Callable[[Node], None]) -> None:
        """Take `cls` for a class of nodes, and pass each new node on once it is initialised."""
        self._classes[cls], self._on_born = True, on_born

    def lighten(self) -> None:
        """Trace only while a listener needs origins, since the hook slows every call down.

        Without it we see backward() by wrapping it. An engine whose backward pass does not start
        in a method of its root keeps the hook.
        """
        if any(each.needs_origins for each in self.listeners):
            self._trace()
        elif self.is_tracing and self._wrap_backward_of(self._root_class):
            self.stop_tracing()
            for cls in _other_engines():  # the program may go on to train with one of these
                hooks.wrap(cls, "backward")
            self.origins.clear()  # new nodes, which we no longer see, will take over these `id`s

    def _wrap_backward_of(self, cls: type) -> bool:
        for base in cls.__mro__:
            for name, held in list(vars(base).items()):
                if getattr(held, "__code__", None) in self._passes:
                    hooks.wrap(base, name)
        return hooks.is_wrapped(cls)

    def around(self, run: Callable[[], Any], root: Node, caller: FrameType) -> Any:
        """Run a wrapped backward(), and tell the listeners of it."""
        if self._in_pass:
            return run()
        if _is_ours(caller):  # `fit` reports its passes by itself, and other tools only probe
            with self._not_counting():
                return run()
        if self.is_tracing:
            self.in_a_loop = _loops_around(caller) > 0
            if not self._has_the_hook():
                self.origins.clear()
        with self.paused():
            self._announce(caller, root)
            result = run()
            self._conclude()
        self.lighten()
        return result

    def resume(self) -> None:
        """Install the hook again. Python removes it when it raises, as on a RecursionError."""
        self._in_pass = False
        self._trace()

    def _trace(self) -> None:
        """A hook that is there already, such as coverage's or a debugger's, is called by ours."""
        if self._traces and not self._has_the_hook():
            self._others_hook = sys.gettrace()
            sys.settrace(self._on_call)
        self.is_tracing = self._traces

    def stop_tracing(self) -> None:
        if self._has_the_hook():
            sys.settrace(self._others_hook)
        self.is_tracing = False

    def _has_the_hook(self) -> bool:
        return sys.gettrace() == self._on_call

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        role = self._roles.get(frame.f_code, self._first_call)
        ours = role and role(frame)
        if not self._others_hook:
            return ours
        theirs = self._others_hook(frame, event, argument)
        sys.settrace(self._on_call)  # coverage's hook takes our place whenever it is called
        return hooks.both(ours, theirs) if ours and theirs else ours or theirs

    def _first_call(self, frame: FrameType) -> Any:
        """The role of code that has none yet: to work its role out, and then to play it."""
        with self._not_counting():  # finding out what an engine is runs its backward()
            role = self._roles[frame.f_code] = self._role(frame)
        return role and role(frame)

    def _role(self, frame: FrameType) -> Role | None:
        """What to do whenever this code runs. It is worked out once, from its first call."""
        code = frame.f_code
        if code.co_name == "__init__":
            is_known = _is_ours(frame) or module_name(frame) in sys.stdlib_module_names
            if is_known or not code.co_argcount:
                return None
            return functools.partial(self._birth, code, code.co_varnames[0])
        if code.co_name in IN_PLACE and code.co_argcount == 2 and is_theirs(code.co_filename):
            return self._in_place
        if not is_theirs(code.co_filename) or code.co_name.startswith("__"):
            return None
        called_so = LIKE_BACKWARD.fullmatch(code.co_name)
        for node in [first_argument(frame)] if code.co_argcount else _free_values(frame):
            cls = type(node)
            if self._classes.get(cls):
                try:
                    if role := self._role_in(reader_for(node), node, code):
                        return role
                except Unreadable as error:
                    self.unread = str(error) if called_so else self.unread
            elif called_so and hasattr(cls, code.co_name) and not issubclass(cls, Value):
                self.unread = _why_no_node(cls)
        return None

    def _role_in(self, reader: Reader, node: Node, code: CodeType) -> Role | None:
        def runs(name: str) -> bool:
            return getattr(getattr(node, name, None), "__code__", None) is code

        if reader.pulls:
            return self._pull if runs(reader.backward_name) else None
        if runs(reader.backward_name) or getattr(reader.backward, "__code__", None) is code:
            return self._backward if code.co_argcount else self._by_hand(reader.backward_name)
        if runs(reader.step):
            return self._by_hand(reader.step)
        return (
            self._backward if LIKE_BACKWARD.fullmatch(code.co_name) and runs(code.co_name) else None
        )

    def _birth(self, code: CodeType, self_name: str, frame: FrameType) -> Any:
        node = frame.f_locals.get(self_name)
        cls = type(node)
        if cls not in self._classes:
            self._classes[cls] = _may_be_nodes(cls, code)
        if not self._classes[cls]:
            return None
        if not self._built or code not in self._births.methods:  # methods may have been added
            self._births.note_methods_of(cls)
        self._built |= not self._in_pass
        self.origins[id(node)] = self._births.origin(frame, cls)
        return self._on_born and self._in_init

    def _in_init(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "return" and self._on_born:
            self._on_born(first_argument(frame))
        return self._in_init

    def _in_place(self, frame: FrameType) -> None:
        """A weight's update is not noted: its node is from an earlier pass, or gets a number."""
        node, other = (frame.f_locals.get(name) for name in frame.f_code.co_varnames[:2])
        origin = self.origins.get(id(node))
        if origin and origin.born > self._born_before_pass and self._classes.get(type(other)):
            self.origins[id(node)] = origin._replace(in_place=frame.f_code.co_name)

    def _backward(self, frame: FrameType) -> Any:
        by_us = frame.f_back and _is_ours(frame.f_back)  # `fit` reports its passes by itself
        self._passes.add(frame.f_code)
        return None if by_us else self._begin(frame, first_argument(frame))

    def _by_hand(self, name: str) -> Role:
        """The role of a node's own step, such as `_backward`, when the program calls it by hand.

        The first such call since a node was made begins a pass, and its node is the root.
        """

        def role(frame: FrameType) -> Any:
            if self._in_pass or not self._built:
                return None
            held = [first_argument(frame)] if frame.f_code.co_argcount else _free_values(frame)
            for node in held:
                step = getattr(node, name, None) if self._classes.get(type(node)) else None
                mine = getattr(step, "__code__", None) is frame.f_code
                if mine and [*map(id, closure_values(step))] in ([], [*map(id, held)]):
                    return self._begin(frame, node, by_hand=True)
            return None

        return role

    def _pull(self, frame: FrameType) -> Any:
        """The role of a method that works out a node's gradient by asking the nodes that use it.

        The root is the first node downstream that has a gradient already.
        """
        if self._in_pass or not self._built:
            return None
        reader = reader_for(node := first_argument(frame))
        reader.look_around()
        users = [node]
        for each in users:
            if reader.grad(each):
                return self._begin(frame, each)
            users += [v for v in reader.users(each) if not any(v is u for u in users)]
        return None

    def _begin(self, frame: FrameType, root: Node, by_hand: bool = False) -> Any:
        if self._in_pass:  # a recursive backward() counts once
            return None
        # Steps that are called by hand are in a loop over the nodes, which repeats no pass.
        self.in_a_loop = _loops_around(frame.f_back) > int(by_hand)
        self._announce(frame.f_back, root)
        frame.f_trace_lines = bool(self._others_hook)
        return self._on_return

    def _announce(self, caller: FrameType | None, root: Node) -> None:
        self.calls, self._built = self.calls + 1, False
        self._born_before_pass, self._root_class = self._births.count, type(root)
        self._in_pass = True  # also while a listener examines the graph, which runs backward() too
        if caller and self._caller != (caller.f_code, caller.f_lasti):
            self._caller = caller.f_code, caller.f_lasti
            self.called_at = position(*self._caller)
        try:
            is_enough = self.stopped or sum(each.before(self, root) for each in self.listeners)
        except Exception as error:  # if we let it out here, the program's handlers could catch it
            is_enough, self.error = True, error
        if is_enough:
            self.stop()

    def stop(self) -> NoReturn:
        """Cut the program short, from inside a call that it has made."""
        self.stopped = True
        self.before_stopping()
        raise Stop

    def _on_return(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "return":
            self._conclude()
            self._in_pass = False
            self.lighten()
        return self._on_return

    def _conclude(self) -> None:
        for listener in self.listeners:
            listener.after()

    def failure(self, error: BaseException) -> Failure | None:
        """The operation of the engine in which the program died of this error, if there is one."""
        domain = isinstance(error, ValueError) and ("domain" in str(error) or "input" in str(error))
        if not isinstance(error, Exception) or not (isinstance(error, ArithmeticError) or domain):
            return None
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        if any(self._roles.get(frame.f_code) == self._backward for frame in frames):
            return None
        calls = [frame for frame in frames if self._is_an_operation(frame)]
        if not calls:
            return None
        # In a / b, which is a * b**-1, it is the division that the user wrote.
        known = [frame for frame in calls if named(frame.f_code.co_name)] or calls[-1:]
        frame = known[0 if named(known[0].f_code.co_name) is named("/") else -1]
        method, arguments = frame.f_code.co_name, _arguments(frame)
        nodes = [each for each in arguments if self._classes.get(type(each))]
        arguments = arguments[::-1] if method.startswith("__r") else arguments
        return Failure(error, method, arguments, nodes, Origin(*_call_of(calls[0], error), method))

    def _is_an_operation(self, frame: FrameType) -> bool:
        """Whether an engine's function is running there, on nodes and plain numbers alone."""
        if not (frame.f_code in self._births.methods or named(frame.f_code.co_name)):
            return False
        arguments = _arguments(frame)
        nodes = sum(bool(self._classes.get(type(each))) for each in arguments)
        plain = sum(as_number(each) is not None for each in arguments)
        return nodes > 0 and nodes + plain == len(arguments)


def _call_of(frame: FrameType, error: Exception) -> tuple[CodeType, int]:
    """The instruction that called this frame of the error's traceback."""
    entry = error.__traceback__
    assert entry
    while entry.tb_next and entry.tb_next.tb_frame is not frame:
        entry = entry.tb_next
    return entry.tb_frame.f_code, entry.tb_lasti


def _loops_around(frame: FrameType | None) -> int:
    """How many of the user's loops are running, in this frame and its callers.

    The count ends at the top level of the script or the cell. Beyond that is whatever runs it,
    such as IPython's own loop over a cell's statements.
    """
    loops = 0
    while frame and is_theirs((code := frame.f_code).co_filename):
        spans = _loops_in("".join(source_lines(code.co_filename)))
        loops += sum(
            code.co_firstlineno <= first <= frame.f_lineno <= last for first, last in spans
        )
        frame = None if code.co_name == "<module>" else frame.f_back
    return loops


@functools.lru_cache(maxsize=64)
def _loops_in(source: str) -> list[tuple[int, int]]:
    """The first and last line of each loop.

    Bytecode cannot tell us, since a `try` or a `with` may jump backwards just as a loop does.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # the file has been edited since it was loaded
        return []
    comprehensions = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    return [
        (node.lineno, getattr(node, "body", [node])[-1].end_lineno or node.lineno)
        for node in nodes
        if isinstance(node, ast.For | ast.AsyncFor | ast.While | comprehensions)
    ]


def _other_engines() -> Iterator[type]:
    """The user's classes of single numbers that have arithmetic and a plain `backward()`."""
    for cls in object.__subclasses__():
        own = vars(cls)
        method = own.get("backward")
        if isinstance(method, FunctionType) and all(name in own for name in ARITHMETIC[:2]):
            is_scalar = "__getitem__" not in own and required(method) == 1
            yield from [cls] * (is_scalar and is_theirs(method.__code__.co_filename))


def _why_no_node(cls: type) -> str:
    if any(base.__module__.partition(".")[0] == "torch" for base in cls.__mro__):
        return "PyTorch is not supported. Build the graph from stepgrad's Value, or from your own"
    return f"a {cls.__name__} is not a node with one number in it"


def _may_be_nodes(cls: type, init: CodeType) -> bool:
    """Whether the class has a backward pass, or else is the user's own and has arithmetic.

    An installed library's classes may have + too, and must not be experimented on.
    """
    methods = methods_of(cls)
    if issubclass(cls, Value):
        return False
    if any(map(LIKE_BACKWARD.fullmatch, methods)) or "_prev" in init.co_names:
        return not cls.__module__.startswith("torch")
    return not (methods.keys().isdisjoint(ARITHMETIC[:2]) or is_third_party(cls.__module__))


def _is_ours(frame: FrameType) -> bool:
    """Whether stepgrad is running there. A student's package may be called autograd too."""
    file = frame.f_code.co_filename
    return is_library[module_name(frame)] and (
        not is_theirs(file) or module_name(frame)[:3] == "nn."
    )


def _arguments(frame: FrameType) -> list[Any]:
    code = frame.f_code
    return [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]


def _free_values(frame: FrameType) -> list[Any]:
    names = frame.f_code.co_freevars
    return [frame.f_locals.get(name) for name in names] if names else []
