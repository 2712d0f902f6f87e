"""Running a function of one sample on a whole table: compiled if it can be, else eagerly."""

from __future__ import annotations

import traceback

from autograd.compiler.eager import Eager
from autograd.compiler.kernel import Kernel
from autograd.compiler.tables import Array, BadRow
from autograd.compiler.trace.guard import NotCompilable
from autograd.compiler.trace.tracing import Trace
from autograd.origin import is_library, warn


def compile_or_not(
    eager: Eager, table: Array, backends: tuple[str, ...], quiet: bool = False
) -> Kernel | Eager:
    """A kernel that has been checked on `table`. Failing that, `eager` itself, with a warning."""
    try:
        trace = Trace(eager.whole, eager.parameters, table[0].tolist(), eager.shapes)
        kernel = Kernel(trace, backends)
        kernel.validate(table, kernel.weights())
        return kernel
    except BadRow:
        raise
    except NotCompilable as refusal:
        reason = str(refusal)
    except Exception as error:  # such as math.exp of a Value
        reason = f"{_users_line(error)} needs a plain number ({error})"
    eager.validate(table[:1], eager.weights())  # a plain mistake raises here, with no warning
    if not quiet:
        warn(f"running eagerly, which is much slower: {reason}")
    return eager


def _users_line(error: Exception) -> str:
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_library[frame.f_globals.get("__name__")]
    ]
    return places[-1] if places else "the function"
