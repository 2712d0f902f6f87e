"""What the program itself calls each array of a step."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from autograd.analysis.by_hand.steps import Step
from autograd.analysis.formatting import printable
from autograd.analysis.source import site_at
from autograd.capture.by_hand.tape import Name, Node, Part

MOST_NUMBERED = 8  # arrays of one name. More than that come from a loop over samples or over time
LONGEST = 28


class Names:
    """An array may get several names, as it is passed around. One that no other has is best.

    Where a loop gives one name to the `forward` arrays of several layers, they are numbered.
    """

    def __init__(self, step: Step, forward: Collection[int]) -> None:
        self._tape = tape = step.tape
        given = {n: tape.names.get(n, []) for n in step.live | step.needed}
        for update in step.updates:
            first = tape.part_at(update.weight).sources[0]
            is_whole = update.old.shape and tape.nodes[first].result.size == update.old.size
            at_birth = tape.names.get(first, []) if is_whole else []
            given[update.last.index] = [*at_birth, *tape.names.get(update.last.index, [])[:1]]
            given[update.last.index] += [Name("weights", update.last.site)] * (
                not given[update.last.index]
            )
        given = {n: [x for x in names if x.text != "_"] for n, names in given.items()}
        counts = Counter(text for names in given.values() for text in {x.text for x in names})

        def rank(name: Name) -> tuple[bool, bool, int]:
            return counts[name.text] > 1, len(name.text) > LONGEST, len(name.site.callers)

        chosen = {
            n: min(names, key=rank) if tape.nodes[n].result.shape else names[0]
            for n, names in given.items()
            if names
        }
        self._weights = {update.old.start: update.last for update in step.updates}
        self._texts = {n: _shown(name.text) for n, name in chosen.items()}
        first_use: dict[int, int] = {}
        for node in step.nodes(step.live):
            first_use |= {n: node.index for n in node.sources if n not in first_use}
        order = {x.last.index: first_use.get(x.old.sources[0], 0) for x in step.updates}
        self._number(chosen, order | {n: n for n in forward})

    def _number(self, chosen: dict[int, Name], order: dict[int, int]) -> None:
        namesakes: dict[tuple[str, object], list[int]] = defaultdict(list)
        for n in sorted(chosen.keys() & order.keys(), key=order.__getitem__):
            key = self._texts[n], chosen[n].site.spot
            namesakes[key] += [n] * bool(self._tape.nodes[n].result.shape)
        updates = {node.index for node in self._weights.values()}
        for (text, _), nodes in namesakes.items():
            most = len(nodes) if set(nodes) <= updates else MOST_NUMBERED
            for k, n in enumerate(nodes if 1 < len(nodes) <= most else (), 1):
                self._texts[n] = f"{text}#{k}"

    def call(self, part: Part, text: str) -> None:
        self._texts[part.sources[0]] = _shown(text)

    def has(self, node: Node) -> bool:
        return node.index in self._texts

    def of(self, node: Node) -> str:
        """Its name, or else its expression."""
        if node.index in self._texts:
            return self._texts[node.index]
        if not node.operands and (names := self._tape.names.get(node.index)):
            return _shown(names[0].text)
        written = " ".join(site_at(node.site.spot.at).expression.split())
        return f"({_shown(written)})" if written and node.operands else "an input"

    def of_part(self, part: Part) -> str:
        return self.of(self._weights.get(part.start) or self._tape.nodes[part.sources[-1]])


def _shown(text: str) -> str:
    return printable(re.sub(r"\bself\.", "", text), LONGEST)
