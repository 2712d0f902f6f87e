"""The editor's text: how a file becomes it, and how it becomes a file that can be run."""

from __future__ import annotations

import ast
import importlib.util
import json
import re
import textwrap
import warnings
from pathlib import Path

from autograd.capture.engines.lines import is_theirs
from autograd.capture.programs.notebook import read_cells, split_cell

CELL = "# %%"  # a line that starts so begins a notebook's cell
NAME = "program"
_MAY_BE_IPYTHON = re.compile(r"[%!?]|^\s*(>>>|In \[)")  # a magic, a shell line or a prompt


def text_of(file: str) -> dict[str, str]:
    """A file that was dropped, as text for the editor."""
    path = Path(file)
    if path.suffix.lower() == ".ipynb":
        cells = (cell for cell in read_cells(path) if cell.source.strip())
        return {"text": "\n\n".join(f"{CELL}\n{cell.source.strip(chr(10))}" for cell in cells)}
    try:
        return {"text": importlib.util.decode_source(path.read_bytes())}
    except (SyntaxError, UnicodeDecodeError):
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as UTF-8") from None


def written(text: str) -> Path:
    """Write the text as a script, or as a notebook if it needs one. Lines keep their numbers."""
    text = textwrap.dedent(text)
    lines = text.split("\n")
    starts = [n for n, line in enumerate(lines) if line.startswith(CELL)]
    if not starts and not _is_a_cell(text):
        (path := Path(f"{NAME}.py")).write_text(text, encoding="utf-8")
        return path
    spans = zip([0, *(start + 1 for start in starts)], [*starts, len(lines)])
    sources = ["\n" * start + "\n".join(lines[start:end]) for start, end in spans if start or end]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    (path := Path(f"{NAME}.ipynb")).write_text(json.dumps({"cells": cells}), encoding="utf-8")
    return path


def is_the_program(file: str | None) -> bool:
    return bool(file and is_theirs(file) and Path(split_cell(file)[0]).stem == NAME)


def _is_a_cell(text: str) -> bool:
    """Whether it seems pasted from a notebook: it has a magic, or counts on being shown something.

    An ordinary typo is not worth fetching IPython.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except SyntaxError as error:
        return bool(_MAY_BE_IPYTHON.search(error.text or ""))
    nodes = list(ast.walk(tree))
    names = {getattr(node, field, None) for node in nodes for field in ("id", "name", "module")}
    may_end_in_a_drawing = {"graphviz", "draw"} & names and isinstance(tree.body[-1], ast.Expr)
    return bool(may_end_in_a_drawing or {"display", "IPython", "IPython.display"} & names)
