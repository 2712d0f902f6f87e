"""Printing with colour in a terminal, and without it in a pipe. Text is never read as markup."""

from __future__ import annotations

from rich.cells import cell_len

_STYLES = {
    r"(?m)^problem \(\w+\)|\bNaN\b|(?<![\w(])-?inf\b": "bold magenta",
    r"(?m)^(note \(\w+\)|No problems found\.|∂\S+)": "bold",
    r"(?m)^\S+ \((?<!note \()[a-z]+\)(?=:)": "bold magenta",
    r"(?m)^\s*\S+:\d+(  .*)?$": "dim",
}


def show(thing: object) -> None:
    # Importing these draws a random number. If we did so before running a script that imports them
    # too, its own import would not draw, and all its later numbers would differ from Python's.
    from rich.console import Console
    from rich.text import Text

    class Terminal(Console):
        def on_broken_pipe(self) -> None:
            """Fail as `print` does. Rich would exit, which looks like the script giving up."""
            raise BrokenPipeError

    text = Text(str(thing))
    for pattern, style in _STYLES.items():
        text.highlight_regex(pattern, style)
    Terminal(force_jupyter=False, soft_wrap=True).print(text)


def beside(left: str, block: str) -> str:
    """A block of lines after `left`, all of them in line with the first."""
    return left + block.replace("\n", "\n" + " " * cell_len(left))
