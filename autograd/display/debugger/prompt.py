"""`debug`: a prompt with pdb's habits, which moves through a recorded pass."""

from __future__ import annotations

import bisect
import cmd
import contextlib
import re
import sys
import unicodedata
from typing import Any

from autograd.analysis import notation
from autograd.analysis.folding import MOST_NODES
from autograd.analysis.formatting import count, number, printable
from autograd.analysis.graph import Graph
from autograd.analysis.maths import TEXT, write
from autograd.analysis.replay import Replay
from autograd.analysis.steps import Sweep, backward_pass, forward_pass, sweep
from autograd.capture.engines.dialect import Dialect
from autograd.capture.programs.notebook import source_lines
from autograd.diagnosis.passes import engine
from autograd.diagnosis.passes.fact import computation, name
from autograd.display.debugger.breakpoints import Breakpoint, read_breakpoint
from autograd.display.picture.drawing import draw_graph
from autograd.display.picture.rendering import Shown
from autograd.display.text.explanation import Explanation
from autograd.display.text.findings import findings_in
from autograd.display.text.steps import chain_rule, engine_notice, forward_start, source_line
from autograd.display.text.terminal import show
from autograd.support.notebooks import in_a_notebook

MOST_SHOWN = 12


def debug(root: Any, *, tangent: Any = None, dialect: Dialect | None = None) -> None:
    """Step through the backward pass from `root` at a prompt. Type `help` there.

    With `tangent`, which is a node or a node's name, step through forward mode from that node.
    """
    Debugger(sweep(Graph(root, dialect=dialect), tangent)).run()


class Debugger(cmd.Cmd):
    """Each `do_` method is a command, and its docstring is its line of help."""

    prompt = "(stepgrad) "

    def __init__(self, record: Sweep) -> None:
        super().__init__()
        record.graph.require_one_pass()
        self.record, self.graph = record, record.graph
        self.mode = "forward-mode pass" if record.is_forward else "backward pass"
        self.done = 0  # steps taken
        self.breakpoints: dict[str, Breakpoint] = {}

    def run(self) -> None:
        graph, steps = self.graph, count(len(self.record.entries), "step")
        value = number(graph.values[graph.root].data)
        show(f"{name(graph, graph.root)} = {value}. Its {self.mode} has {steps}. Try step or help.")
        if self.record.is_forward:
            show(forward_start(self.record))
        backward = self.record.backward
        for line in engine_notice(backward, engine.check(backward)):
            show(line)
        with contextlib.suppress(KeyboardInterrupt):
            return self.cmdloop()
        print()

    def precmd(self, line: str) -> str:
        if line == "EOF":
            print()
            return "quit"
        if not (sys.stdin.isatty() or in_a_notebook()):
            print(printable(line))  # nothing else echoes piped input
        return line

    def onecmd(self, line: str) -> bool:
        try:
            return super().onecmd(line)
        except (ValueError, RuntimeError, OSError) as error:
            show(printable(str(error), 600))
            return False

    def emptyline(self) -> bool:
        return self.onecmd(self.lastcmd or "step")

    def default(self, line: str) -> None:
        if line not in self.graph.names:
            raise ValueError(f"{line} is not a command or a node. Type help for the commands")
        self.do_print(line)

    def do_step(self, times: str) -> None:
        """s, step [N]: follow the next edge"""
        self.advance(self.done + _times(times))

    def do_next(self, times: str) -> None:
        """n, next [N]: follow all the edges of the next node"""
        entries, end = self.record.entries, self.done
        for _ in range(min(_times(times), len(entries))):
            end += 1
            while end < len(entries) and entries[end].node == entries[end - 1].node:
                end += 1
        self.advance(end)

    def do_back(self, times: str) -> None:
        """back [N]: undo a step"""
        self.done = max(0, self.done - _times(times))
        self.show_steps(self.done - 1)

    def do_continue(self, _: str) -> None:
        """c, continue: run to a breakpoint, or to the end"""
        for n in range(self.done, len(self.record.entries)):
            for text, hit in self.breakpoints.items():
                if hit(self.record.entries[n]):
                    show(f"Breakpoint: {printable(text)}")
                    self.done = n
                    return self.advance(n + 1)
        self.done = len(self.record.entries)
        self.advance(self.done)

    def do_restart(self, _: str) -> None:
        """restart: go back to before the first step"""
        self.done = 0
        self.show_steps(0)

    def do_break(self, text: str) -> None:
        """b, break WHEN: stop at a NAME, a LINE or FILE:LINE, nan, > SIZE or < SIZE"""
        if text:
            self.breakpoints[text] = read_breakpoint(text, self.graph)
        show(f"Breakpoints: {printable(', '.join(self.breakpoints)) or 'none'}")

    def do_clear(self, text: str) -> None:
        """clear [WHEN]: remove a breakpoint, or all of them"""
        self.breakpoints = {k: v for k, v in self.breakpoints.items() if text and k != text}
        self.do_break("")

    def do_print(self, text: str) -> None:
        """p, print [NAME]: a node's value, and its gradient or tangent so far"""
        text = (
            text if text in self.graph.stems else text.removesuffix(".grad").removesuffix(".data")
        )
        nodes = self.graph.called(text) if text else [self.current]
        self.show_nodes(nodes)
        if len(nodes) == 1:
            made = [computation(self.graph, nodes[0])] if self.graph.operands[nodes[0]] else []
            for line in made + source_line(self.graph.sites[nodes[0]]):
                show(f"    {line}")

    def do_set(self, text: str) -> None:
        """set NAME VALUE: give a leaf another number, and stay at this step"""
        typed = re.fullmatch(r"(.+?)(?:\.data)?(?:\s*=\s*|\s+)([^\s=]+)", text)
        try:
            value = float(
                unicodedata.normalize("NFKC", typed[2] if typed else "").replace("−", "-")
            )
        except ValueError:
            raise ValueError("Say which leaf and which number, as in `set x 0.5`") from None
        assert typed
        leaf = self.graph.find(typed[1])
        assert leaf is not None
        self.graph = graph = Replay(self.graph).graph({leaf: value})
        seed, is_forward = self.record.seed, self.record.is_forward
        self.record = forward_pass(graph, seed) if is_forward else backward_pass(graph)
        self.breakpoints = {each: read_breakpoint(each, graph) for each in self.breakpoints}
        show(f"Now {name(graph, graph.root)} = {number(graph.values[graph.root].data)}.")
        self.show_steps(self.done - 1)

    def do_list(self, _: str) -> None:
        """l, list: the source around this step"""
        site = self.graph.sites[self.current]
        if not (site and site.text):
            raise ValueError("The source of this node is not known")
        for n, line in enumerate(source_lines(site.file)[: site.line + 4], 1):
            if n >= site.line - 4:
                text = printable(line.rstrip().expandtabs(4))
                show(f"{n:4} {'->' if n == site.line else '  '} {text}".rstrip())

    def do_why(self, text: str) -> None:
        """why NAME: a node's gradient as a sum over paths"""
        if not text:
            raise ValueError("Say which node, as in `why x`")
        show(Explanation(self.record.backward, text))

    def do_findings(self, _: str) -> None:
        """findings: what diagnose finds"""
        show(findings_in(self.record.backward))

    def do_draw(self, file: str) -> None:
        """draw [FILE]: a picture with the gradients so far"""
        around = self.graph.nodes[self.current] if len(self.graph) > MOST_NODES else None
        so_far = [self.gradient(i) for i in range(len(self.graph))]
        drawing = draw_graph(
            self.graph, Shown(so_far, attribute=self.record.attribute), around=around
        )
        show(f"Wrote {printable(drawing.render(file or 'stepgrad.svg'))}")

    def do_help(self, _: str) -> None:
        """h, help: this list. Enter repeats the last command"""
        commands = (method for key, method in vars(Debugger).items() if key.startswith("do_"))
        for method in dict.fromkeys(commands):
            usage, _, effect = (method.__doc__ or "").partition(": ")
            show(f"{usage:17}{effect}")

    def do_quit(self, _: str) -> bool:
        """q, quit: leave"""
        return True

    do_s, do_n, do_c, do_b, do_p, do_l = do_step, do_next, do_continue, do_break, do_print, do_list
    do_h, do_q, do_exit, do_cont, do_diagnose = do_help, do_quit, do_quit, do_continue, do_findings

    @property
    def current(self) -> int:
        return self.record.entries[self.done - 1].node if self.done else self.record.seed

    def gradient(self, i: int) -> float | None:
        """As it stands after the steps taken so far."""
        into = self.record.into[i]
        taken = bisect.bisect_left(into, self.done)
        return self.record.entries[into[taken - 1]].total if taken else self.record.at_the_start(i)

    def advance(self, end: int) -> None:
        start, self.done = self.done, min(end, len(self.record.entries))
        if start < self.done:
            self.show_steps(start)
        if self.done == len(self.record.entries):
            show(f"The {self.mode} is complete.")
            self.show_nodes([self.graph.root] if self.record.is_forward else self.graph.parameters)

    def show_steps(self, start: int) -> None:
        if not self.done:
            return show("At the start: no step has been taken.")
        first = max(start, self.done - MOST_SHOWN)
        if first > start:
            show(f"… {count(first - start, 'step')} not shown")
        for n in range(first, self.done):
            show(f"[{n + 1}/{len(self.record.entries)}] {chain_rule(self.record, n)}")
        for line in source_line(self.graph.sites[self.current]):
            show(f"    {line}")

    def show_nodes(self, nodes: list[int]) -> None:
        for i in nodes[:MOST_SHOWN]:
            grad, left = self.gradient(i), sum(n >= self.done for n in self.record.into[i])
            state = "not computed yet" if grad is None else number(grad, 6)
            state += f" so far, {count(left, 'step')} to go" if left and grad is not None else ""
            whole = notation.meaning(self.record, i)
            state += f" = {write(whole, TEXT)}" * (len(whole.parts) > 2 and not left)
            value = number(self.graph.values[i].data, 6)
            show(f"{name(self.graph, i)}: value {value}, {self.record.attribute} {state}")
        if len(nodes) > MOST_SHOWN:
            show(f"… and {count(len(nodes) - MOST_SHOWN, 'more node')}: print one by its name")


def _times(text: str) -> int:
    if text and not (text.isdecimal() and int(text)):
        raise ValueError(f"expected a number of steps, from 1 up, got {text}")
    return int(text or 1)
