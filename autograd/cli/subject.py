"""What a command works on: the graph of a formula, or of a script at one of its `backward()`s."""

from __future__ import annotations

import contextlib
import math
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NoReturn

from autograd.analysis.formatting import count, printable
from autograd.analysis.gradient_graph import GradientGraph
from autograd.analysis.graph import Graph, Stop
from autograd.analysis.steps import BackwardPass, backward_pass
from autograd.capture.engines.dialect import Unreadable
from autograd.capture.engines.mirror import Limit, finite_leaves
from autograd.capture.engines.reader import NoNumber
from autograd.capture.programs.hooks import IN_A_THREAD
from autograd.capture.programs.recorder import Failure, Recorder
from autograd.capture.programs.script import Script, ScriptFailed
from autograd.cli.by_hand import diagnose_by_hand, verdict_without_an_engine
from autograd.cli.formula.reader import read_formula
from autograd.diagnosis.passes import engine
from autograd.display import progress
from autograd.display.text.steps import engine_notice
from autograd.support.collecting import with_fewer_full_collections, without_collecting
from autograd.support.files import SOURCE_SUFFIXES


@dataclass(frozen=True)
class Subject:
    graph: Graph
    of_the_formula: dict[str, Any] | None  # its variables. None for a script
    script: Script | None = None
    notice: Sequence[str] = ()  # about the engine, if the graph is no longer that engine's own

    @cached_property
    def variables(self) -> dict[str, Any]:
        """The leaves to report on, by name."""
        if self.of_the_formula is not None:
            return self.of_the_formula
        leaves = sorted(self.graph.leaves, key=self.graph.born.__getitem__)
        return {self.graph.keys[i]: self.graph.nodes[i] for i in leaves}

    @cached_property
    def record(self) -> BackwardPass:
        return backward_pass(self.graph)

    @property
    def engine_report(self) -> engine.EngineReport:
        return engine.check(self.record)

    @property
    def about_the_engine(self) -> Sequence[str]:
        """What is wrong with the user's engine, as lines of text."""
        return self.notice or engine_notice(self.record, self.engine_report)

    def node(self, name: str | None) -> Any:
        """A variable's node. Any other name is left for the graph to look up."""
        return (
            None
            if name is None
            else self.variables.get(name.strip().replace(",", "]["), name.strip())
        )

    def differentiated(self, names: Sequence[str], limit: Limit | None = None) -> Subject:
        """The gradient by each of these in turn, as the new root."""
        if not names:
            return self
        first, by = self.graph, self.graph.find(self.node(names[0]))
        if by is None:
            raise ValueError(
                f"{printable(first.names[first.root])} does not depend on {printable(names[0])}, "
                "so that gradient is 0 and has no graph"
            )
        graph = GradientGraph(first, by, limit)
        twins = dict(zip(map(id, first.nodes), first.values))
        variables = {name: twins.get(id(node), node) for name, node in self.variables.items()}
        subject = Subject(graph, variables, self.script, self.about_the_engine)
        return subject.differentiated(names[1:], limit)


Output = Callable[[], int]  # it prints and writes a result, and returns the exit status
Action = Callable[[Subject, Namespace], Output]


def apply_to_subject(action: Action, arguments: Namespace) -> int:
    text = arguments.subject.strip()
    if text.lower().endswith(SOURCE_SUFFIXES):
        on_script, values = (
            _OnScript(Path(text), action, arguments),
            map(str.strip, arguments.values),
        )
        is_diagnosed = arguments.command == "diagnose" and not (arguments.call or arguments.of)
        if marks := is_diagnosed and verdict_without_an_engine(Path(text), list(values)):
            return diagnose_by_hand(marks, arguments)
        return on_script.run()
    if arguments.call or arguments.on_nan:
        raise ValueError("--call and --on-nan are for scripts, whose names end in .py or .ipynb")
    formula = read_formula(text, arguments.values)
    subject = Subject(Graph(formula.root), formula.leaves)
    return action(subject.differentiated(arguments.of, arguments.limit), arguments)()


class _OnScript:
    """Runs a script up to the pass that the arguments ask for, and applies the action to it."""

    def __init__(self, path: Path, action: Action, arguments: Namespace) -> None:
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
        self._path, self._action, self._arguments = path, action, arguments
        values = [word.strip() for word in arguments.values]
        self._script = Script(path, values, may_be_cut_short=True)
        self._recorder = Recorder(self._on_backward)
        self._first = arguments.call or 1
        self._seeks_a_loop = arguments.prefers_a_loop and not (arguments.call or arguments.on_nan)
        self._streams, self._folder = (sys.stdin, sys.stdout, sys.stderr), Path.cwd()
        self._previous: dict[int, tuple[Any, float]] = {}  # the last call's leaves and numbers
        self._status: int | None = None  # set once the output has been given
        # These two are shown if the script ends without reaching the pass that we are waiting for.
        self._warm_up: Output | None = None
        self._died: tuple[str, Output] | None = None
        self._has_failed = False

    def run(self) -> int:
        # JSON and LaTeX are for other programs to read, so they must be alone on stdout.
        is_alone = any(getattr(self._arguments, each, False) for each in ("json", "latex"))
        try:
            with (
                contextlib.redirect_stdout(sys.stderr if is_alone else sys.stdout),
                progress.doing(self._how_far),
                with_fewer_full_collections(),
            ):
                self._script.run(self._recorder, self._died_in)
        except (ScriptFailed, ValueError, KeyboardInterrupt) as error:
            if not self._warm_up or self._recorder.stopped:
                raise
            self._has_failed = not isinstance(error, KeyboardInterrupt)
            if isinstance(error, ValueError):
                self._say(f"{error}.")
        status = self._after_the_end() if self._status is None else self._status
        return status or (2 if self._has_failed or self._script.failed_cells else 0)

    def _how_far(self) -> str:
        if self._recorder.stopped:
            return "finishing"
        calls = self._recorder.calls
        return f"running {self._path}" + f", at call {calls:,} of backward()" * bool(calls)

    def _say(self, message: str) -> None:
        print(message, file=self._streams[2])

    def _on_backward(self, recorder: Recorder, root: Any) -> bool:
        is_warm_up = self._seeks_a_loop and not recorder.in_a_loop
        if recorder.calls < self._first - 1 or (is_warm_up and self._warm_up):
            return False
        with self._script.names.swapped(), self._script.our_own_work():
            if is_warm_up:
                self._warm_up = self._prepared(lambda: self._graph(root))
                self._script.must_be_undone = True
                return False
            if not (graph := self._graph_if_due(root)):
                return False
            which = ", the first in a loop. Choose another with --call N" * self._seeks_a_loop
            self._say(f"Stopped at call {recorder.calls} of backward() in {self._path}{which}.")
            sys.stdin = self._streams[0]
            self._script.end_here()
            with contextlib.redirect_stdout(self._streams[1]), contextlib.chdir(self._folder):
                self._status = self._prepared(lambda: graph)()
        return True

    def _graph_if_due(self, root: Any) -> Graph | None:
        """The graph, if this is the pass to stop at. If it is not, note its leaves' numbers."""
        is_early, on_nan = self._recorder.calls < self._first, self._arguments.on_nan
        if (is_early or on_nan) and (finite := finite_leaves(root)):
            self._previous = {id(leaf): (leaf, x) for leaf, x in finite}
            return None
        graph = self._graph(root)
        if is_early or (on_nan and _is_finite(backward_pass(graph))):
            leaves = ((graph.nodes[i], graph.values[i].data) for i in graph.parameters)
            self._previous = {id(leaf): (leaf, x) for leaf, x in leaves}
            return None
        return graph

    def _graph(self, root: Any) -> Graph:
        try:
            with without_collecting(), progress.doing(lambda: "reading the graph"):
                graph = Graph(root, self._recorder.origins, limit=self._arguments.limit)
        except (Unreadable, NoNumber) as error:
            raise ValueError(f"the script called backward(), but {error}") from None
        graph.stop = Stop(self._recorder.calls, self._recorder.called_at)
        # An input that is used again keeps its gradient, and no harm comes of that.
        has_modules = graph.parameters is not graph.leaves
        graph.must_be_zero = (
            graph.parameters if has_modules else self._trained(graph) or graph.leaves
        )
        return graph

    def _trained(self, graph: Graph) -> list[int]:
        """The leaves that the program has updated since the call before this one."""
        now = {i: graph.values[i].data for i in graph.parameters}
        moves = {i: x - self._previous.get(id(graph.nodes[i]), (0, x))[1] for i, x in now.items()}
        moved = [i for i, move in moves.items() if move]
        # An input may be given new numbers too, but it does not move against its gradient.
        return [i for i in moved if moves[i] * graph.held(i) <= 0] or moved

    def _prepared(self, make_graph: Callable[[], Graph]) -> Output:
        """The action's output for the graph as it is now. A refusal waits until that is wanted."""
        try:
            graph = make_graph()
            with (
                contextlib.chdir(self._folder),
                without_collecting(),
                progress.doing(lambda: f"examining {count(len(graph), 'node')}"),
            ):
                subject, arguments = Subject(graph, None, self._script), self._arguments
                return self._action(
                    subject.differentiated(arguments.of, arguments.limit), arguments
                )
        except ValueError as refusal:
            return partial(_raise, refusal)

    def _died_in(self, failure: Failure) -> None:
        def graph_of_failure() -> Graph:
            graph = Graph(failure, self._recorder.origins)
            graph.must_be_zero = []
            return graph

        if not self._died:
            calls = self._recorder.calls
            when = f"after {count(calls, 'call')} of" if calls else "before any"
            with self._script.names.swapped(), self._script.our_own_work():
                output = self._prepared(graph_of_failure)
            self._died = f"{self._path} raised {failure.error!r} {when} backward().", output

    def _after_the_end(self) -> int:
        path, recorder = self._path, self._recorder
        made = f"{count(recorder.calls, 'call')} of backward()"
        if self._warm_up:
            if self._died:
                self._say(self._died[0])
                self._has_failed = True
            others = " Choose another with --call N." * (recorder.calls > 1)
            self._say(f"{path} made {made}, and none in a loop. This is call 1.{others}")
            return self._warm_up()
        if self._died:
            self._say(f"{self._died[0]} This is the graph at that moment.")
            return self._died[1]()
        if recorder.interrupted:
            raise ValueError(
                f"{path} could not be watched to its end. A RecursionError that it caught, or a "
                "debugger of its own, switches the recording off"
            )
        if not recorder.calls and IN_A_THREAD in recorder.elsewhere:
            raise ValueError(
                f"{path} called backward(), but in another thread, where it cannot be stopped"
            )
        if not recorder.calls and recorder.unread:
            raise ValueError(f"{path} called backward(), but {recorder.unread}")
        if not recorder.calls:
            raise ValueError(
                f"{path} never called backward() on a node. To look at a model that is trained by "
                "fit or jit, compute a loss and call its backward()"
            )
        if recorder.calls < self._first:
            raise ValueError(f"{path} made only {made}, not {self._first}")
        self._say(f"{path} made {made}, all finite.")
        return 0


def _raise(error: Exception) -> NoReturn:
    raise error


def _is_finite(record: BackwardPass) -> bool:
    """Whether all values and gradients are finite, apart from values behind a closed gate."""
    values = (node.data for node, on in zip(record.graph.values, record.reached) if on)
    return all(map(math.isfinite, (*values, *record.grads)))
