"""Rows and faults for a hand-written backward pass. A hint asks, and never gives the line."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath
from typing import Any

from autograd.analysis.formatting import number
from autograd.capture.programs.notebook import split_cell
from autograd.diagnosis.rules.by_hand.comparing import Difference, example
from autograd.diagnosis.rules.fault import Fault
from autograd.origin import Position

_HINTS = {
    "rule": "Write down the forward line that uses this array, and differentiate only that. Then "
    "compare it with your line, one factor at a time.",
    "slope": "Going back through an activation takes its slope, exactly once. Is your formula for "
    "the slope written for the activation's input, or for its result?",
    "operand": "A backward line needs only the gradient that comes in, and the arrays of its own "
    "forward line. Which are those here?",
    "stale": "The loss came from the weights as they were. Which gradients still need the old ones "
    "when the update runs?",
    "transposed": "With square arrays, both ways round will run. Give each axis a different "
    "length on paper: which way do the shapes fit then?",
    "shape": "A gradient has one entry for each entry of its array. Write the shape under each "
    "array on this line.",
    "broadcast": "In the forward pass, each entry of this array was used several times. Which "
    "uses are they, and how do their gradients combine?",
    "mean": "The gradients of an entry's uses add up. Where is the division by the number of "
    "samples, and does every gradient get it exactly once?",
    "factor": "A factor that all gradients share only changes the learning rate, but this one has "
    "its own. Which constant is there too often, or not at all?",
    "sign": "If this array grows a little, does the loss go up or down? And which way should the "
    "update go then?",
    "missing": "The loss does depend on this array. Which line should pass a gradient to it?",
    "upstream": "The chain rule has two factors. Where does the gradient of the result come in?",
    "uncleared": "What does the array that collects this gradient hold when the second step "
    "begins?",
    "loss": "The first gradient of a backward pass comes from the loss. Differentiate the loss "
    "that you meant, and then go through the last activation.",
    "penalty": "Differentiate the penalty just as the loss has it, with all its constants. Which "
    "weights does it cover?",
    "partial": "This array is used more than once on the way to the loss. What happens to the "
    "gradient from one use when the next arrives?",
    "crash": "Write the shape under each array on this line. Which of them do not fit?",
}


def hint_for(mistake: str) -> str:
    return _HINTS[mistake]


def gradient_of(name: str, factor: float = 1.0) -> str:
    """
    >>> gradient_of("W"), gradient_of("W", -1), gradient_of("W", 0.25)
    ('∂L/∂W', '−∂L/∂W', '0.25 × ∂L/∂W')
    """
    times = {"1": "", "-1": "−"}.get(number(factor), f"{number(factor)} × ".replace("-", "−"))
    return f"{times}∂L/∂{name}"


def line_words(at: Position, home: str | None = None) -> str:
    """`line 17`, with the cell in a notebook, and with the file if that is not `home`."""
    file, cell = split_cell(at.file)
    where = f"cell {cell}, line {at.line}" if cell else f"line {at.line}"
    return where if home in (None, file) else f"{where} of {PurePath(file).name}"


def fault_of(
    array: str,
    meaning: str,
    how: Difference,
    at: Position | None,
    numbers: tuple[Any, Any] | None = None,
) -> Fault:
    """`numbers` are the program's array and the true one, for an example."""
    said = f"{array} should be {meaning}, but {how.words or 'it is not'}."
    fault = Fault(array, how.mistake, said, hint_for(how.mistake))
    if numbers and how.mistake not in ("shape", "transposed") and (found := example(*numbers)):
        index, judged = found
        expected, got = judged.numbers
        it = f"Its entry {index}" if index else "It"
        fault = replace(fault, expected=judged.expected, got=judged.got)
        fault = replace(fault, message=f"{said} {it} is {got}, and should be {expected}.")
    return fault.at(at)
