"""The command line: its arguments, and how an error reaches the user."""

from __future__ import annotations

import argparse
import io
import re
import sys
from collections.abc import Callable, Sequence

from autograd import __version__
from autograd.cli import commands

Command = Callable[[argparse.Namespace], int]


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = [_shielded(word) for word in (sys.argv[1:] if argv is None else argv)]
    parser = _parser()
    arguments, rest = parser.parse_known_args(words)
    if arguments.command is None:
        parser.print_help()
        return 2
    arguments.values += rest  # argparse leaves behind the values that follow an option
    try:
        return int(arguments.run(arguments))
    except (ValueError, RuntimeError, OSError) as error:
        print(f"stepgrad: {error}", file=sys.stderr)
        return 2


def _shielded(word: str) -> str:
    """A formula may start with a minus. A space in front keeps argparse from taking it."""
    return f" {word}" if re.match(r"-(?![oh]$|-[a-z][-a-z]+(=|$))", word) else word


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stepgrad",
        description="Differentiate a formula, and see why its gradient is what it is.",
        epilog='example: stepgrad draw "tanh(w*x + b)" w=-3 x=2 b=6.88 -o neuron.svg',
    )
    parser.add_argument("--version", action="version", version=f"stepgrad {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(run: Command) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        sub.add_argument("subject", metavar="FORMULA", help='such as "tanh(w*x + b)"')
        sub.add_argument("values", nargs="*", metavar="NAME=VALUE", help="such as x=2")
        return sub

    draw = command(commands.draw)
    draw.add_argument("-o", "--output", default="stepgrad.svg", help="an .svg, .png or .pdf file")
    draw.add_argument("--around", metavar="NAME", help="show only this node and its neighbours")
    return parser
