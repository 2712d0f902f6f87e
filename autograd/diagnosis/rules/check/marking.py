"""From what went wrong in an examination to marks: each cause is blamed once, at its line."""

from __future__ import annotations

import functools
import sys
from collections.abc import Collection
from dataclasses import replace

from autograd.capture.engines import lines
from autograd.capture.engines.dialect import Dialect
from autograd.capture.engines.discovery import OURS, reader_for
from autograd.capture.engines.fields import distinct, methods_of, undisturbed
from autograd.capture.engines.reader import Reader
from autograd.capture.engines.trying import trying
from autograd.diagnosis.rules import blame
from autograd.diagnosis.rules.check.catalogue import (
    Operation,
    is_reflected,
    left_untried,
    operations_of,
)
from autograd.diagnosis.rules.check.examination import Examination
from autograd.diagnosis.rules.check.hints import hint
from autograd.diagnosis.rules.check.report import (
    BACKWARD_ROW,
    HALF,
    NOT_TRIED,
    RIGHT,
    UNTRIED,
    Marks,
    Row,
)
from autograd.diagnosis.rules.check.rubric import Rubric, weighed
from autograd.diagnosis.rules.check.trials import Trials
from autograd.diagnosis.rules.fault import Fault
from autograd.diagnosis.rules.probe import clipping_note

BACKWARD = "backward"


def mark(cls: type, rubric: Rubric, dialect: Dialect | None = None, seeded: bool = False) -> Marks:
    reader = reader_for(cls, dialect)
    with undisturbed(cls):
        if reader.tape:
            reader.tape.entries().clear()  # the user's own entries are put back afterwards
        if reader.data(Trials(reader).leaf(0.7)) == 0:
            fault = Fault("", "forward", f"{cls.__name__}(0.7) should hold 0.7, but holds 0")
            fault = _finished("leaf", fault.at(lines.definition(vars(cls).get("__init__"))))
            return Marks(cls.__name__, "faulty", (Row("leaf", "forward", UNTRIED, 0.0),), (fault,))
        exam = Examination(operations_of(cls, reader), reader, seeded)
        rows, found = _table(exam)
        untried = [name for name in left_untried(cls, reader, exam.operations) if name not in rows]
        faults = [fault for _, fault in found]
        on_arrays = _try_arrays(cls, exam, rows, faults, untried)
        untried = [name for name in untried if name not in rows]
        notes = _notes(exam, untried, any(fault.mistake == "crash" for fault in faults)) + on_arrays

    rows |= {name: Row(name, NOT_TRIED, NOT_TRIED, None) for name in untried}
    absent = [name for name in rubric if name not in rows and name != BACKWARD_ROW]
    rows |= {name: Row(name, "absent", UNTRIED, 0.0) for name in absent}
    rows[BACKWARD_ROW] = _row_of_backward(exam)
    table = weighed(rows, rubric, best=1.0 if exam.has_rules else HALF)
    if absent:
        notes.insert(0, f"It lacks {', '.join(absent)}.")
    if unknown := [row.op for row in table if row.weight and row.mark is None]:
        notes.insert(0, f"It has no score, since {', '.join(unknown)} could not be tried.")
    is_complete = rows[BACKWARD_ROW].backward == RIGHT and not (absent or untried)
    status = "faulty" if faults else "right" if is_complete else "incomplete"
    return Marks(cls.__name__, status, table, tuple(faults), tuple(notes))


def faults_in(reader: Reader, methods: Collection[object]) -> list[tuple[object, Fault]]:
    """What `check` says of the rules of these methods, and of `backward()`, each with its method.

    It runs no other method, except for + and *.
    """
    if not (methods and reader.leaf and reader.has_rules):
        return []
    with undisturbed(reader.family):
        if reader.tape:
            reader.tape.entries().clear()
        exam = Examination(operations_of(reader.family, reader, methods), reader, seeded=True)
        _, found = _table(exam)
    wanted = [*methods, reader.backward]
    return [(method, fault) for method, fault in found if method in wanted and not fault.in_forward]


def wrong_reflections(reader: Reader) -> list[Fault]:
    """The operators that give a wrong value with a plain number on their left.

    If `1 - x` computes x - 1, it leaves a sound graph of x - 1. So only a trial can show this.
    """
    methods = [m for name, m in methods_of(reader.family).items() if is_reflected(name)]
    if reader is OURS or not (methods and reader.leaf):
        return []
    found = []
    with undisturbed(reader.family):
        trials = Trials(reader)
        for operation in operations_of(reader.family, reader, methods):
            case = operation.cases[0] if operation.cases else None
            fault = trials.forward(case) if case and len(case.point) == 1 else None
            if fault and fault.symptom == "wrong value":
                at = blame.making_line(operation.method, functools.partial(trials.run, fault.case))
                found.append(replace(fault, op=operation.name).at(at))
    return found


def _try_arrays(
    cls: type, exam: Examination, rows: dict[str, Row], faults: list[Fault], untried: list[str]
) -> list[str]:
    """If its nodes hold arrays, add to the rows and the faults. Gives any notes."""
    if "numpy" not in sys.modules or not exam.has_rules:  # a class of arrays has loaded it by now
        return []
    from autograd.diagnosis.rules.check.tensors import TensorExamination, is_for_arrays

    working = [each for each in exam.operations if rows[each.name].backward == RIGHT]
    if not is_for_arrays(exam.reader, working):
        with trying():
            if getattr(exam.trials.leaf([1.0, 2.0]), exam.reader.data_field).size == 2:  # type: ignore[arg-type]
                return ["It can hold arrays, but it was tried only on single numbers."]
        return []
    (tensors := TensorExamination(exam.reader, rows, faults)).run(cls, exam.operations, untried)
    said = "Its backward pass does not take some forms, such as {}. That is no fault."
    return [said.format(each) for each in tensors.unwritten[:1]]


def _notes(exam: Examination, untried: list[str], has_crashed: bool) -> list[str]:
    notes = []
    if not (exam.reader.backward and exam.has_rules):
        notes.append("There is no backward pass over a whole graph yet.")
    if not exam.has_rules:
        notes.append(
            "No operation passes a gradient back yet. If you wrote a function for that, store it "
            "on the result without calling it, and then call it yourself to see that it runs."
        )
    if untried:
        notes.append(
            f"Not tried: {', '.join(untried)}. check tries only what takes and gives nodes, and "
            "has a slope of its own. Use gradcheck on a function that calls the rest."
        )
    op, limit = next(iter(exam.trials.clipping.items()), (None, exam.reader.clips_to))
    if limit:
        notes.append(clipping_note(op, limit))
    if exam.refused and not has_crashed:
        form = exam.refused[0].text
        notes.append(f"It does not take a plain number, as in {form}. That is no fault.")
    return notes


def _table(exam: Examination) -> tuple[dict[str, Row], list[tuple[object, Fault]]]:
    """A row for each name, and each fault with its method.

    The row for `*` is about both `__mul__` and `__rmul__`, and shows the worse of them.
    """
    rows: dict[str, Row] = {}
    faults: dict[object, tuple[object, Fault]] = {}
    for n, operation in enumerate(exam.operations):
        name, fault = operation.name, exam.faults.get(n)
        row = Row(name, RIGHT, RIGHT, 1.0) if exam.has_rules else Row(name, RIGHT, UNTRIED, HALF)
        if fault:
            base = _built_on(exam, n)
            verdict = f"needs {base.name}" if base else fault.mistake
            cells = (verdict, UNTRIED) if fault.in_forward else (RIGHT, verdict)
            row = Row(name, *cells, 0.0 if fault.in_forward else HALF)
            row = row._replace(needs=base.name if base else "")
            if not base:
                fault = fault if fault.position else _located(exam, operation, fault)
                fault = _finished(name, fault, operation.method.__name__)
                faults.setdefault(_cause(fault), (operation.method, fault))
        rows[name] = min(rows.get(name, row), row, key=_badness)
    if fault := exam.in_backward:
        fault = fault.at(fault.position or lines.definition(exam.reader.backward))
        faults[BACKWARD] = exam.reader.backward, _finished(BACKWARD, fault)
    return rows, list(faults.values())


def _badness(row: Row) -> tuple[bool, bool, float]:
    """A fault sorts first, then a row that only needs another, and a sound one last."""
    is_sound = row.forward == RIGHT and row.backward in (RIGHT, UNTRIED)
    return is_sound, bool(row.needs), row.mark or 0.0


def _row_of_backward(exam: Examination) -> Row:
    if exam.in_backward:
        return Row(BACKWARD_ROW, UNTRIED, exam.in_backward.mistake, HALF * exam.crosses_one_node)
    if not (exam.reader.backward and exam.has_rules):
        return Row(BACKWARD_ROW, UNTRIED, "absent", 0.0)
    if exam.backward_tried:
        return Row(BACKWARD_ROW, UNTRIED, RIGHT, 1.0)
    if exam.trials.clipping:
        return Row(BACKWARD_ROW, UNTRIED, NOT_TRIED, None)
    return Row(BACKWARD_ROW, UNTRIED, "needs + or *", HALF)


def _built_on(exam: Examination, n: int) -> Operation | None:
    """Another faulty operation that this one calls, and that would explain its fault."""

    def calls(caller: int, callee: int) -> bool:
        ours, theirs = exam.faults[caller], exam.faults[callee]
        if theirs.in_forward and theirs.mistake == "crash" and not theirs.position:
            # The call does not fit its parameters, so no line of it runs.
            return str(ours.error) == str(theirs.error)
        run, _ = lines.watch(lambda: exam.trials.run(ours.case))
        return not blame.lines_of(exam.operations[callee].method).isdisjoint(run)

    for m, theirs in exam.faults.items():
        explains = theirs.in_forward or not exam.faults[n].in_forward
        is_another = exam.operations[m].method is not exam.operations[n].method
        if explains and is_another and calls(n, m) and not (m > n and calls(m, n)):
            return exam.operations[m]
    return None


def _cause(fault: Fault) -> object:
    """A key that is equal for faults that one change would mend."""
    if isinstance(fault.error, NameError) and fault.error.name:
        return fault.error.name
    if fault.case.text == f"x {fault.op} x":  # every other case was right
        return "a repeated operand"
    shared = fault.mistake in ("overwrite", "upstream", "crash") and fault.position
    return fault.mistake, shared or fault.op


def _located(exam: Examination, operation: Operation, fault: Fault) -> Fault:
    """The fault at the line of its rule, or else at the line that computes the value."""
    reader, trials, method = exam.reader, exam.trials, operation.method
    run = functools.partial(trials.run, fault.case)
    made = fault.at(blame.making_line(method, run))
    if fault.in_forward:
        return made
    out, leaves = run()
    nodes, leaf = reader.in_order(out), leaves[fault.slot]
    if operation.name.endswith("=") and method(out, leaves[1]) is out:
        message = f"{fault.message}: it changes s in place, and leaves y out of the graph"
        return replace(made, message=message, symptom="in place")
    if lines.definition(getattr(out, reader.step, None)) in blame.lines_of(method):
        user = out  # the method has written the result's rule, whatever else it calls
    elif len(nodes) > len(leaves) + 2:  # more than a result and a wrapped number: it calls others
        return made
    else:
        user = next((v for v in nodes if any(u is leaf for u in reader.operands(v))), out)
    operands = distinct([leaf, *reader.operands(user)])
    return fault.at(
        blame.rule_line(reader, replace(fault, node=user, slot=0), operands, method, run)
    )


def _finished(op: str, fault: Fault, method: str = "") -> Fault:
    """The fault with its operation and a hint, and with its message made into a sentence."""
    return replace(fault, op=op, message=fault.sentence, hint=hint(op, fault, method))
