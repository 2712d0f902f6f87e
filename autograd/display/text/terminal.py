"""Printing with colour in a terminal, and without it in a pipe. Text is never read as markup."""

from __future__ import annotations

from rich.console import Console
from rich.text import Text

_STYLES = {
    r"(?m)^problem \(\w+\)|\bNaN\b|(?<![\w(])-?inf\b": "bold magenta",
    r"(?m)^(note \(\w+\)|No problems found\.|∂\S+)": "bold",
    r"(?m)^\S+ \((?<!note \()[a-z]+\)(?=:)": "bold magenta",
    r"(?m)^\s*\S+:\d+(  .*)?$": "dim",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Fail as `print` does. Rich would exit, which looks like the user's script giving up."""
        raise BrokenPipeError


def show(thing: object) -> None:
    text = Text(str(thing))
    for pattern, style in _STYLES.items():
        text.highlight_regex(pattern, style)
    _Console(force_jupyter=False, soft_wrap=True).print(text)
