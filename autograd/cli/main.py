"""The command line: its arguments, and how an error reaches the user."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from autograd.capture.programs.script import ScriptFailed
from autograd.cli import commands
from autograd.cli.check.command import check
from autograd.cli.subject import Action, apply_to_subject
from autograd.cli.watch import watch
from autograd.cli.worksheet import worksheet
from autograd.display import progress
from autograd.display.page import LIMIT
from autograd.support.version import VERSION

SECONDS_IN_A_DAY = 86_400  # the longest time limit, since a timer overflows on a huge one
_NAMES_HELP = "the column of the class list that has the names, if that is unclear"
_OF_HELP = "make the gradient by this variable the root, for second derivatives"
_BY_HELP = "show a graph of arrays one array at a time (the default), or by its scalars"
_TANGENT_HELP = "use forward mode, from this variable"


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    end = words.index("--") if "--" in words[2:] else len(words)
    parser = _parser()
    arguments, rest = parser.parse_known_args([_shielded(word) for word in words[:end]])
    if arguments.command is None:
        parser.print_help()
        return 2
    try:
        if unknown := [word for word in rest if word.startswith("--")]:
            raise ValueError(f"unknown option {unknown[0]}. A script's own options go after --")
        has_a_prompt = arguments.command == "debug"
        with contextlib.nullcontext() if has_a_prompt else progress.shown("working"):
            status = _run(arguments, rest, words[end + 1 :])
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, RuntimeError, OSError) as error:
        print(f"stepgrad: {error}", file=sys.stderr)
    except ScriptFailed:
        pass
    except KeyboardInterrupt:
        print("\nstepgrad: stopped before it had finished", file=sys.stderr)
        return 130
    return 2


def _run(arguments: argparse.Namespace, rest: list[str], after_dashes: list[str]) -> int:
    """`rest` has the values that follow an option, which argparse leaves behind."""
    others = rest + after_dashes
    if arguments.command == "check":
        arguments.paths = [Path(word.removeprefix(" ")) for word in arguments.paths + others]
        return check(arguments)
    if arguments.command == "watch":
        arguments.scripts += rest
        arguments.values = after_dashes
        return watch(arguments)
    arguments.values += others
    if arguments.command == "worksheet":
        return worksheet(arguments)
    return apply_to_subject(arguments.action, arguments)


def _shielded(word: str) -> str:
    """A formula may start with a minus. A space in front keeps argparse from taking it."""
    return f" {word}" if re.match(r"-(?![oh]$|-$|-[a-z][-a-z]+(=|$))", word) else word


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stepgrad",
        description="See why a gradient is what it is, for a formula or in a Python script.",
        epilog='example: stepgrad view "tanh(w*x + b)" w=-3 x=2 b=6.88',
    )
    parser.add_argument("--version", action="version", version=f"stepgrad {VERSION}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(action: Action) -> Callable[..., object]:
        sub = subparsers.add_parser(
            action.__name__, help=action.__doc__, description=action.__doc__
        )
        limit = LIMIT if action is commands.view else None
        prefers_a_loop = action in (commands.view, commands.draw)
        sub.set_defaults(action=action, limit=limit, prefers_a_loop=prefers_a_loop)
        sub.add_argument(
            "subject", metavar="FORMULA|SCRIPT", help='"tanh(w*x + b)", train.py or a notebook'
        )
        sub.add_argument(
            "values", nargs="*", metavar="NAME=VALUE", help="x=2; a script's arguments follow --"
        )
        default = "first backward() in a loop, if any" if prefers_a_loop else "first backward()"
        stop = sub.add_argument_group(f"where a script stops (by default, at its {default})")
        stop.add_argument("--call", type=_from_one, metavar="N", help="at its Nth backward()")
        stop.add_argument("--on-nan", action="store_true", help="at the first that is not finite")
        sub.add_argument("--of", action="append", default=[], metavar="NAME", help=_OF_HELP)
        if action is not commands.diagnose:
            sub.add_argument("--tangent", metavar="NAME", help=_TANGENT_HELP)
        if action not in (commands.diagnose, commands.debug):
            sub.add_argument("--by", choices=("array", "scalar"), help=_BY_HELP)
        return sub.add_argument

    option = command(commands.view)
    pages = _file_ending(".html", ".htm")
    option("-o", "--output", type=pages, help="write this file, and do not open a browser")
    option("--quiz", action="store_true", help="ask for each derivative before showing it")
    option("--forward", action="store_true", help="in the quiz, ask for the forward values too")

    option = command(commands.draw)
    pictures = _file_ending(".svg", ".png", ".pdf", ".dot", ".gv", ".tex")
    option(
        "-o",
        "--output",
        type=pictures,
        default="stepgrad.svg",
        help="an SVG, PNG, PDF, DOT or TikZ (.tex) file",
    )
    option("--steps", action="store_true", help="write a slide for each step")
    option("--expand", action="append", default=[], metavar="SCOPE", help="open this scope")
    option("--network", action="store_true", help="draw neurons in columns, as a textbook does")
    option("--around", metavar="NAME", help="show only this node and its neighbours")

    option = command(commands.explain)
    option("--wrt", action="append", metavar="NAME", help="the node whose gradient to explain")
    option("--top", type=_from_one, default=8, metavar="N", help="how many paths to show (8)")
    option("--json", action="store_true", help="print JSON")
    option("--latex", action="store_true", help="print the derivation in LaTeX")

    option = command(commands.diagnose)
    option("--json", action="store_true", help="print JSON")

    command(commands.debug)

    sub = subparsers.add_parser("watch", help=watch.__doc__, description=watch.__doc__)
    sub.epilog = "The script's own arguments go last, after --"
    option = sub.add_argument
    option(
        "scripts", nargs="+", metavar="SCRIPT", help="train.py or a notebook. Several are compared"
    )
    option("-o", "--output", type=pages, help="write this page, and do not open a browser")
    option("--steps", type=_from_one, metavar="N", help="stop after this many")
    option("--json", action="store_true", help="print JSON, and write no page unless -o asks")

    sub = subparsers.add_parser("worksheet", help=worksheet.__doc__, description=worksheet.__doc__)
    option = sub.add_argument
    option("formula", metavar="FORMULA", help='"n = w*x + b; o = tanh(n)"')
    option("values", nargs="*", metavar="NAME=LOW..HIGH", help="w=-3..3, or b=0.5 on every sheet")
    option("--students", default="1", metavar="N|FILE", help="how many (1), or your class list")
    option("--names", default="", metavar="COLUMN", help=_NAMES_HELP)
    option("--of", action="append", default=[], metavar="NAME", help=_OF_HELP)
    option("--tangent", metavar="NAME", help=_TANGENT_HELP)
    option("--seed", type=int, default=0, help="the same seed gives the same sheets (0)")
    option(
        "-o", "--output", default="worksheets", metavar="FOLDER", help="to write to (worksheets)"
    )

    warning = "This runs the code that it checks, and it is no sandbox."
    sub = subparsers.add_parser(
        "check", help=check.__doc__, description=check.__doc__, epilog=warning
    )
    option = sub.add_argument
    option("paths", nargs="+", metavar="PATH", help="a .py, .ipynb or .zip file, or a folder")
    option("--class", dest="cls", metavar="NAME", help="the class to check, if there are several")
    option("--require", default="", metavar="OPS", help='what is scored: "+,*,tanh:2"')
    option("--points", type=_points, metavar="N", help="what full marks are worth (1)")
    option("--timeout", type=_seconds, metavar="S", help="for each engine (10) or script (40)")
    option("-o", "--output", type=pages, help="show a hand-written backward pass on this page")
    option("--json", action="store_true", help="print JSON")
    option("--csv", type=Path, metavar="FILE", help="write a row for each student")
    option("--feedback", type=Path, metavar="FOLDER", help="write a report for each student")
    option("--students", type=Path, metavar="FILE", help="your class list or gradebook")
    option("--names", default="", metavar="COLUMN", help=_NAMES_HELP)
    option("--assignment", default="", metavar="TITLE", help="the column of Canvas's gradebook")
    option("--gradescope", type=Path, metavar="FILE", help="write one student's results.json")
    return parser


def _from_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text.strip()}")
    return int(text)


def _points(text: str) -> float:
    if not re.fullmatch(r"\d{0,9}\.?\d{1,9}", text) or not float(text):
        raise argparse.ArgumentTypeError(f"expected a number above 0, got {text.strip()}")
    return float(text)


def _seconds(text: str) -> float:
    if (
        not re.fullmatch(r"\d*\.?\d+s?", text)
        or not 0 < float(text.rstrip("s")) <= SECONDS_IN_A_DAY
    ):
        raise argparse.ArgumentTypeError(f"expected seconds, above 0 and up to a day, got {text}")
    return float(text.rstrip("s"))


def _file_ending(*suffixes: str) -> Callable[[str], Path]:
    def file(text: str) -> Path:
        if Path(text).suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(f"expected a {' or '.join(suffixes)} file, got {text}")
        return Path(text)

    return file
