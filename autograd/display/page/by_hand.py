"""The page for a hand-written backward pass: the true one, with the program's gradients beside it.

`static/arrays/view.js` reads what this adds to the page's data.
"""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from autograd.analysis.arrays.cards import Card
from autograd.analysis.by_hand.graph import Replay
from autograd.analysis.formatting import number, printable
from autograd.analysis.graph import Graph
from autograd.diagnosis.passes.fact import Fact
from autograd.diagnosis.rules.by_hand.table import Yours
from autograd.diagnosis.rules.by_hand.training import Verdict
from autograd.diagnosis.rules.check.report import Marks
from autograd.display.page import LIMIT, Page, html_of
from autograd.display.page.content import json_numbers
from autograd.display.text.check import where


def page_of(verdict: Verdict, marks: Marks) -> str:
    """Raises ValueError if the pass cannot be shown."""
    if not verdict.matcher:
        raise ValueError("no gradient could be compared")
    return html_of(_Comparison(verdict, marks))


class _Comparison(Page):
    def __init__(self, verdict: Verdict, marks: Marks) -> None:
        matcher = verdict.matcher
        assert matcher
        replay = Replay(matcher.step, verdict.seeds, verdict.loss, matcher.names)
        self._graph = graph = Graph(replay.root, limit=LIMIT)
        self._name, self._yours = printable(marks.name or "", 60), dict[int, Yours]()
        numbers = {node: n for n, node in enumerate(graph.nodes)}
        for yours in verdict.yours:  # each is kept under the first of its nodes
            entries = map(replay.values.get, yours.of.places().ravel().tolist())
            if nodes := [numbers[each] for each in entries if each in numbers]:
                self._yours[nodes[0]] = yours
        wrong = [node for node, yours in self._yours.items() if not yours.is_right]
        facts = [
            Fact(fault.mistake, True, node, f"{where(fault)}: {fault.message}", fault.position)
            for fault, node in zip(
                verdict.faults, itertools.chain(wrong, itertools.repeat(graph.root))
            )
        ]
        facts = facts or [Fact("check", False, graph.root, " ".join(marks.notes[:1]))]
        super().__init__(graph, quiz=False, facts=facts)

    def _assemble(self, data: dict[str, Any], printed: str = "") -> None:
        self._title = f"Your gradients in {self._name}"
        data["fixed"] = "The numbers cannot be changed here: your own gradients belong to them."
        data["remark"], data["isChecked"] = "", True
        data["engine"] = {
            node: number(np.ravel(yours.numbers)[0])
            for node, yours in self._yours.items()
            if yours.of.size == 1 and not yours.is_right
        }
        if "arrays" in data:
            self._add_to_arrays(data)
        super()._assemble(data, printed)

    def _add_to_arrays(self, data: dict[str, Any]) -> None:
        """An array's gradient is complete after the last rule that adds to it."""
        cards, rules = self._graph.arrays, data["arrays"]["rules"]
        last_rule = {rule["operand"]: n for n, rule in enumerate(rules)}
        card_of = {node: n for n, card in enumerate(cards) for node in card.own}
        for node, yours in self._yours.items():
            if (n := card_of[node]) in last_rule and yours.of.size == len(cards[n].entries):
                rules[last_rule[n]]["yours"] = self._beside(yours, cards[n])
        for finding in data["findings"]:
            if finding["problem"] and card_of[finding["node"]] in last_rule:
                finding["rule"] = last_rule[card_of[finding["node"]]]

    def _beside(self, yours: Yours, card: Card) -> dict[str, Any]:
        numbers = np.asarray(yours.numbers, dtype=float)
        is_alike = numbers.size == len(card.entries)
        gaps = (
            np.abs(numbers.ravel() - card.picked(self._record.grads).ravel()) if is_alike else [0]
        )
        return {
            "worst": int(np.argmax(np.nan_to_num(gaps))) * (not yours.is_right),
            "name": printable(f"your {yours.name}" if yours.name else "your update uses", 40),
            "shape": card.shape if is_alike and np.squeeze(numbers).ndim < 2 else numbers.shape,
            "numbers": json_numbers(numbers.ravel().tolist()),
            "isRight": yours.is_right,
        }
