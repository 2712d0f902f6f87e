"""The notes under the editor, and what they advise about an error."""

from __future__ import annotations

from typing import Any

from autograd.analysis.formatting import printable
from autograd.browser.text import is_the_program
from autograd.capture.engines.lines import raised_at

Note = dict[str, Any]
LIBRARIES = (
    "The playground has Python's own library, NumPy, stepgrad, micrograd, graphviz, IPython and "
    "tqdm. Of scikit-learn it has make_moons, make_circles, make_blobs and train_test_split. "
    "Paste any other file of yours above this one, or install stepgrad to use other libraries."
)
OUT_OF_MEMORY = "The playground has 1 GB. Does a graph or a list grow without end?"


def note(severity: str, message: str, file: Any = None, line: Any = None, kind: str = "") -> Note:
    line = line if is_the_program(file) else None
    return {"severity": severity, "kind": kind, "message": message, "line": line}


def note_on_error(error: BaseException) -> Note:
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and is_the_program(error.filename):
        return note("problem", error.msg, error.filename, error.lineno, kind)
    at = raised_at(error, within=is_the_program)
    said = (printable(str(error), 400).rstrip("."), _advice(error))
    return note("problem", ". ".join(filter(None, said)), at and at.file, at and at.line, kind)


def _advice(error: BaseException) -> str:
    """What to add to the message of a newcomer's error, or one that comes of using a browser."""
    if _lacks_init(error):
        return "The class has no __init__. That name needs two underscores on each side."
    if isinstance(error, ModuleNotFoundError):
        return LIBRARIES
    if isinstance(error, EOFError):
        return "The playground has no input(), so put the numbers in the program."
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, RecursionError) and "Stack overflow" in str(error):
        return "Does a function call itself without end? If not, it is too deep for a browser."
    if isinstance(error, OSError):
        return "The playground cannot reach your files, other programs or the network."
    return ""


def _lacks_init(error: BaseException) -> bool:
    if isinstance(error, AttributeError):
        names = dir(type(error.obj))
        misspelled = {"_init_", "__init_", "_init__", "___init___"}.intersection(names)
        return bool(misspelled) and "__init__" not in vars(type(error.obj))
    return isinstance(error, TypeError) and str(error).endswith("() takes no arguments")
