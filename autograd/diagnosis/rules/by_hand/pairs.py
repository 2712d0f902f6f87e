"""The verdict on pairs of forward and backward functions: a row for each gradient, and faults."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from autograd.analysis.arrays.steps import shape_text
from autograd.analysis.formatting import raised
from autograd.capture.by_hand.loading import is_the_users
from autograd.capture.by_hand.tape import Node
from autograd.capture.engines import lines
from autograd.diagnosis.rules.by_hand.attempt import Attempt, Outcome
from autograd.diagnosis.rules.by_hand.blame import cause_of
from autograd.diagnosis.rules.by_hand.claims import Claim, Claims
from autograd.diagnosis.rules.by_hand.comparing import Difference, difference, of_a_factor
from autograd.diagnosis.rules.by_hand.matching import Matcher, Target, match
from autograd.diagnosis.rules.by_hand.suspects import Suspects
from autograd.diagnosis.rules.by_hand.table import Yours
from autograd.diagnosis.rules.by_hand.training import Verdict
from autograd.diagnosis.rules.by_hand.wording import fault_of, gradient_of, hint_for, line_words
from autograd.diagnosis.rules.check.report import NOT_TRIED, RIGHT, UNTRIED, Row
from autograd.diagnosis.rules.fault import Fault
from autograd.origin import Position


class PairsReport:
    """`home` is the file that was checked."""

    def __init__(self, home: str | None) -> None:
        self.verdict, self._home = Verdict(), home

    def add(self, name: str, found: Attempt, backward: Any) -> None:
        rows, notes = self.verdict.rows, self.verdict.notes
        if found.claims:
            self._add_claims(name, found, found.claims, backward)
            notes += [f"{name} {found.why}."] * bool(found.why)
        elif found.outcome is Outcome.ABSENT:
            rows.append(Row(name, UNTRIED, "absent", 0.0))
        elif found.outcome is Outcome.CRASH and found.error:
            at = lines.raised_at(found.error, within=is_the_users) or lines.definition(backward)
            message = f"{_shapes(found)}Its backward function raises {raised(found.error)}."
            fault = Fault(name, "crash", message, hint_for("crash")).at(at)
            rows.append(self._row_for(fault, UNTRIED, 1.0))
        else:
            rows.append(Row(name, UNTRIED, NOT_TRIED, None, 0.0))
            notes.append(f"{name} was not tried: {_what_is_needed(found)}")

    def _row_for(self, fault: Fault, meaning: str, weight: float) -> Row:
        """Note the fault, unless its line has one. A pair may be built on a wrong one."""
        earlier = [x for x in self.verdict.faults if x.position and x.position == fault.position]
        pair = fault.op.partition(":")[0]
        if base := next((x for x in earlier if x.op.partition(":")[0] != pair), None):
            return Row(fault.op, meaning, f"needs {base.op}", 1.0, weight)
        if all(each.mistake != fault.mistake for each in earlier):
            self.verdict.faults.append(fault)
        at = f", at {line_words(fault.position, self._home)}" if fault.position else ""
        return Row(fault.op, meaning, f"wrong{at}", 0.0, weight)

    def _add_claims(self, name: str, found: Attempt, claims: Claims, backward: Any) -> None:
        verdict, matcher, had_faults = self.verdict, claims.matcher, bool(self.verdict.faults)
        tape, out, share = matcher.step.tape, claims.seeds[0][0], 1 / len(claims.claims)
        if found.outcome is not Outcome.RIGHT:
            match([matcher])
        owns = {claim: _name_of(matcher, claim) for claim in claims.claims}
        for claim in claims.claims:
            matcher.names.call(claim.of, claim.name)
        if not matcher.names.has(tape.nodes[out.sources[-1]]):
            matcher.names.call(out, "out")
        for claim in sorted(claims.claims, key=lambda each: each.of.start):
            label, meaning = f"{name}: {owns[claim]}", gradient_of(claim.name)
            is_so, should = ("uses", "should use") if claim.is_an_update else ("is", "should be")
            if not claim.is_right:
                fault = _fault(claims, claim, owns[claim], backward)
                fault = replace(fault, op=label, message=_shapes(found) + fault.message)
                verdict.rows.append(self._row_for(fault, f"{should} {meaning}", share))
            elif claim.ratio and claim.ratio.is_empty:
                verdict.rows.append(Row(label, f"{should} {meaning}", NOT_TRIED, None, 0.0))
            else:
                meaning = gradient_of(claim.name, claim.ratio.factor if claim.ratio else 1.0)
                verdict.rows.append(Row(label, f"{is_so} {meaning}", RIGHT, 1.0, share))
        if not verdict.matcher or (verdict.faults and not had_faults):
            verdict.matcher, verdict.seeds = matcher, claims.seeds
            given = (each for each in claims.claims if not each.is_an_update)
            verdict.yours = [Yours(x.of, owns[x], tape.value(x.result), x.is_right) for x in given]


def _name_of(matcher: Matcher, claim: Claim) -> str:
    if claim.is_an_update:
        return f"{claim.name}'s update"
    node = matcher.step.tape.nodes[claim.result.sources[-1]]
    own = matcher.names.of(node) if matcher.names.has(node) and node.operands else ""
    return own if own.isidentifier() else f"d{claim.name}"


def _fault(claims: Claims, claim: Claim, own: str, backward: Any) -> Fault:
    matcher, meaning = claims.matcher, gradient_of(claim.name)
    got, true = matcher.step.tape.value(claim.result), matcher.truth.of(claim.of)
    counts = [n for part in (claim.of, claims.seeds[0][0]) for n in (*part.shape, part.size)]
    if claims.ignores_upstream:
        how = Difference("upstream", "it does not depend on the gradient that comes in")
    elif claim.is_an_update and claim.ratio:
        how = of_a_factor(claim.ratio, counts)
    elif claim.is_an_update and claim.result.size == claim.of.size:
        how = Difference("rule", "")
    else:
        how = difference(got, true, matcher.precision, counts)
    how, at = _located(matcher, claim, how)
    if not claim.is_an_update:
        return fault_of(own, meaning, how, at or lines.last_line(backward), (got, true))
    wanted = (
        f"{meaning}, on the scale of the other weights"
        if claim.ratio
        else f"a multiple of {meaning}"
    )
    return fault_of(f"The change of {claim.name}", wanted, how, at or lines.last_line(backward))


def _located(matcher: Matcher, claim: Claim, how: Difference) -> tuple[Difference, Position | None]:
    """The line, and a better account of the mistake if an experiment gives one."""
    tape = matcher.step.tape
    node, suspects = tape.nodes[claim.result.sources[-1]], Suspects(matcher, claim.result)
    if not node.operands:  # it is the upstream gradient itself, or its code was not recorded
        alias = tape.aliases.get((claim.result.start, claim.result.shape))
        is_put_together = len(claim.result.sources) > 1
        site = tape.last_store if is_put_together else alias.site if alias else None
        return how, site.spot.statement if site else None
    if claim.ratio and claim.of.size > 1:
        return how, suspects.line_of(_first_with_its_factor(matcher, node))
    if how.mistake in ("upstream", "transposed", "shape", "broadcast"):
        return how, suspects.line_of(node)
    cause = cause_of(suspects, Target(claim.of, matcher.truth.of(claim.of)))
    is_explained = cause.how.mistake in ("slope", "stale", "operand", "transposed", "partial")
    return cause.how if is_explained else how, cause.at


def _first_with_its_factor(matcher: Matcher, result: Node) -> Node:
    """Where a wrong constant came in. For a step, that is looked for before the learning rate."""
    tape, matches = matcher.step.tape, matcher.matches
    behind = [
        x
        for x in tape.behind([result.index], matcher.step.needed.__contains__)
        if x.index in matches
    ]
    named = [x for x in behind if x is result or matcher.names.has(x)]
    if (
        not (last := max(named, key=lambda node: node.index, default=None))
        or last.result.size != result.result.size
    ):
        return result
    alike = (x for x in behind if np.isclose(matches[x.index].factor, matches[last.index].factor))
    return min(alike, key=lambda node: node.index) if last is result else last


def _shapes(found: Attempt) -> str:
    shapes = [f"{name} is {shape_text(shape)}" for name, shape in found.shapes.items() if shape]
    return f"Here {', '.join(shapes)}. " if shapes else ""


def _what_is_needed(found: Attempt) -> str:
    if found.outcome is not Outcome.NO_FORWARD:
        return f"stepgrad could not find {found.why}."
    if isinstance(found.error, ImportError | NameError):
        return f"it raises {raised(found.error)}."
    return (
        "its arguments could not be worked out. Call it once in the file, or give it examples "
        "with check(forward, backward, …) in Python."
    )
