"""Trying every operation of a class, and then its `backward()`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from autograd.analysis.formatting import number
from autograd.capture.engines import lines
from autograd.capture.engines.fields import methods_of
from autograd.capture.engines.reader import Reader
from autograd.diagnosis.rules.check.catalogue import Operation
from autograd.diagnosis.rules.check.forward import try_forward
from autograd.diagnosis.rules.check.graphs import in_company, whole_graphs
from autograd.diagnosis.rules.check.trials import Trials
from autograd.diagnosis.rules.fault import Case, Fault
from autograd.support.objects import attributes_of


class Examination:
    """`seeded` says that the author sets the root's gradient by hand before each pass."""

    def __init__(self, candidates: list[Operation], reader: Reader, seeded: bool) -> None:
        self.reader, self.trials = reader, Trials(reader)
        self.operations: list[Operation] = []  # with only the cases that the class takes
        self.faults: dict[int, Fault] = {}  # by an operation's place in that list
        self.refused: list[Case] = []
        self.in_backward: Fault | None = None
        self.has_rules, self.backward_tried = reader.has_rules, False
        self.crosses_one_node = False  # whether backward() is right on the smallest graph, at least

        self._try_values(candidates)
        if self.has_rules:
            self._try_rules()
        if self.has_rules and reader.backward:
            self._try_backward()
            if not (reader.seeds or reader.pulls or seeded or self.in_backward):
                example = "backward() leaves the root's gradient at 0, so every other one is 0 too"
                self.in_backward = Fault("", "seed", example)

    def _try_values(self, candidates: list[Operation]) -> None:
        for operation in candidates:
            taken, fault, refused = try_forward(self.trials, operation)
            if fault:
                self.faults[len(self.operations)] = fault
            if fault or taken:
                self.operations.append(operation._replace(cases=taken))
            if refused and operation.name != "**":  # few take a node as the exponent
                self.refused.append(refused)

    def _try_rules(self) -> None:
        found: dict[int, Fault | None] = {}
        for n, operation in enumerate(self.operations):
            if n in self.faults:
                continue
            if self.reader.has_separate_rules:
                found[n] = next(filter(None, map(self.trials.rule, operation.cases)), None)
            else:
                found[n] = self._first_fault(operation.cases)
        if found and all(map(self._is_unwritten, found.values())):
            self.has_rules = False  # it has a place for rules, but none is written yet
        else:
            self.faults |= {n: fault for n, fault in found.items() if fault}

    def _is_unwritten(self, fault: Fault | None) -> bool:
        if fault and isinstance(fault.error, NotImplementedError):
            return True
        return bool(fault and fault.mistake == "missing" and not self.reader.backward)

    def _first_fault(self, cases: Iterable[Case]) -> Fault | None:
        """The first case that goes wrong under the engine's own backward()."""
        tries = (self.trials.backward(case, self.trials.by_own_backward) for case in cases)
        return next(filter(None, tries), None)

    def _try_backward(self) -> None:
        """Try backward() on larger graphs, which are built from whichever of + and * is sound."""
        basic = [
            n
            for n, each in enumerate(self.operations)
            if each.name in ("+", "*") and each.cases and len(each.cases[0].point) == 2
        ]
        sound = [n for n in basic if n not in self.faults]
        if not self.reader.has_separate_rules:
            sound = self._blame_backward_or_rules(basic) or sound
        joins = [self.operations[n] for n in sound]
        if joins and not self.in_backward:
            self.crosses_one_node = not self._first_fault([next(whole_graphs(joins))])
            self.backward_tried = True
            self.in_backward = self._first_fault(whole_graphs(joins)) or self._second_pass(joins)
        if self.in_backward and self._may_be_clipping(self.in_backward):
            self.in_backward, self.backward_tried = None, False
        elif self.in_backward:
            self.in_backward = self._as_fault_of_backward(self.in_backward)
        elif joins:
            self._try_in_company(joins[-1])

    def _may_be_clipping(self, fault: Fault) -> bool:
        """Once a rule clips, a whole pass is not meant to give the true gradients."""
        return bool(self.trials.clipping) and fault.got is not None

    def _blame_backward_or_rules(self, basic: list[int]) -> list[int]:
        """Where rules run only inside backward(), what spoils both + and * is that one's fault.

        Returns those of the two that nothing spoils.
        """
        found = {
            n: self.faults.get(n) or self._first_fault(whole_graphs([self.operations[n]]))
            for n in basic
        }
        failed = [fault for fault in found.values() if fault and not fault.in_forward]
        if len(failed) == 2 and (failed[0].mistake == "crash") == (failed[1].mistake == "crash"):
            self.in_backward = failed[0]
            if not self.faults.keys().isdisjoint(basic):  # even one node fails, so no rule is seen
                self.faults = {n: fault for n, fault in self.faults.items() if fault.in_forward}
        return [n for n in basic if not found[n]]

    def _second_pass(self, joins: list[Operation]) -> Fault | None:
        if self.reader.tape or self.reader.user_fields:  # these need a reset that we do not know
            return None
        case = next(whole_graphs(joins))
        again = case._replace(text=f"{case.text}, built and run for the second time,")
        fault = self.trials.backward(again, self.trials.a_second_time(case))
        return fault and replace(fault, symptom="second pass")

    def _as_fault_of_backward(self, fault: Fault) -> Fault:
        """Name the mistake behind a wrong total, which may lie in the constructor."""
        reader, fresh = self.reader, self.trials.leaf(1.0)
        cls, name = type(fresh), reader.backward_name
        in_init = lines.definition(cls.__init__)
        if name in attributes_of(fresh) and hasattr(cls, name):
            example = f"{fault.message}: an attribute named {name} hides the method"
            return replace(fault, mistake="order", message=example).at(in_init)
        if fault.mistake in ("crash", "mutates"):
            return fault
        if grad := reader.grad(fresh):
            example = f"a new node starts with a gradient of {number(grad)}, so {fault.message}"
            return replace(fault, mistake="seed", message=example).at(in_init)
        if "__eq__" in methods_of(cls) and (
            "y + x" in fault.case.text or "y * x" in fault.case.text
        ):
            fault = replace(fault, message=f"{fault.message}: a and b are equal by your __eq__")
        twice = fault.case.text in ("x + x", "x * x") and not reader.step
        return replace(fault, mistake="overwrite" if twice else "order")

    def _try_in_company(self, join: Operation) -> None:
        """Try each rule inside larger graphs. backward() is sound, so its results overrule ours."""
        for n, operation in enumerate(self.operations):
            before = self.faults.get(n)
            if before and before.in_forward:
                continue
            tries = (self._fault_in_company(case, join) for case in operation.cases)
            if found := next(filter(None, tries), None):
                self.faults[n] = before or found
            elif before and before.symptom != "not proportional":
                # That one symptom may show only with a larger gradient than these graphs give.
                del self.faults[n]

    def _fault_in_company(self, case: Case, join: Operation) -> Fault | None:
        for mistake, larger in [("", case), *in_company(case, join, self.trials.leaf)]:
            fault = self._first_fault([larger])
            if fault and not self._may_be_clipping(fault):
                mistake = fault.mistake if fault.error or not mistake else mistake
                return replace(fault, mistake=mistake, case=case)
        return None
