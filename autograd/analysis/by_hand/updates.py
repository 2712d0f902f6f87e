"""Finding the weights on a tape, by their updates.

An update turns W into U = W ± D, where D depends on W, and U is next read by the very code that
read W. On the way, W may also be scaled or clipped. No name plays a part in this.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from autograd import ops
from autograd.capture.by_hand.tape import Node, Part, Site, Tape

LONGEST_SEARCH = 400  # nodes, among which the way from U back to W is looked for
LONGEST_DECAY = 3  # operations, as in `rate * decay / n * W`
TRIES = 3  # times that each site is tried, both early and late on the tape
_SCALING = ops.MUL, ops.DIV, ops.NEG, ops.POS, ops.SIGN

Readers = dict[int, list[Node]]  # of each node, by its index
Way = tuple[tuple[Node, int], ...]  # nodes from U back to W, each with the slot that leads on


class Update(NamedTuple):
    old: Part
    way: tuple[Node, ...]  # the nodes that lead from the old numbers to the new ones
    weight: int = 0  # the place where this weight's first entry began, which stays its number

    @property
    def last(self) -> Node:
        return self.way[-1]


def readers_on(tape: Tape) -> Readers:
    readers = defaultdict(list)
    for node in tape.nodes:
        for source in node.sources:
            readers[source].append(node)
    return readers


def updates_on(tape: Tape, readers: Readers, is_once: bool = False) -> list[Update]:
    """In the order in which they ended. An optimizer's running sums may be among them.

    With `is_once`, nothing need read U. Then D must be a product, as it is with a learning rate.
    """
    slots = _single_updates(tape, readers) if is_once else _update_sites(tape, readers)

    def is_a_use(node: Node) -> bool:
        return _is_a_use(node, readers, lambda each: each.site in slots)

    updates: dict[int, Update] = {}
    for node in tape.nodes:
        if node.site not in slots or slots[node.site] not in _slots_for_w(node):
            continue
        old = node.operands[slots[node.site]]
        earlier = updates.get(old.sources[0]) if len(old.sources) == 1 else None
        uses = (is_a_use(each) for each in readers[old.sources[0]] if each.index < node.index)
        if earlier and earlier.last.result.size == old.size and not any(uses):
            del updates[old.sources[0]]
            updates[node.index] = Update(earlier.old, (*earlier.way, node))
        else:
            updates[node.index] = Update(old, (node,))
    found = [each for each in updates.values() if any(map(_adds, each.way))]
    return _numbered(_without_activations(tape, found, is_a_use))


def _is_a_use(
    reader: Node, readers: Readers, updates: Callable[[Node], bool], depth: int = LONGEST_DECAY
) -> bool:
    """Whether it does more with a weight than to update it, or to scale it for a decay."""
    if updates(reader) or reader.op not in _SCALING or not depth:
        return not updates(reader)
    return any(_is_a_use(each, readers, updates, depth - 1) for each in readers[reader.index])


def _adds(node: Node) -> bool:
    return node.op in (ops.ADD, ops.SUB)


def _update_sites(tape: Tape, readers: Readers) -> dict[Site, int]:
    """Each site on the way from a W to its U, with W's slot.

    One site does the same thing every time, so only a few of its nodes are tried.
    """
    by_site = defaultdict(list)
    for node in tape.nodes:
        if readers.get(node.index) and next(_slots_for_w(node), None) is not None:
            by_site[node.site].append(node)
    slots: dict[Site, int] = {}
    for nodes in by_site.values():
        spread = nodes[TRIES :: max(1, len(nodes) // TRIES)]
        tries = (_way_back(tape, node, readers) for node in [*nodes[:TRIES], *spread])
        slots |= {node.site: slot for node, slot in next(filter(None, tries), ())}
    return slots


def _single_updates(tape: Tape, readers: Readers) -> dict[Site, int]:
    slots, tries = dict[Site, int](), Counter[Site]()
    for node in filter(_adds, tape.nodes):
        old, change = node.operands[0], tape.maker(node.operands[1])
        is_a_product = change and (change.op is ops.MUL or change.formula.kind == "matmul")
        if type(old) is Part and is_a_product and tries[node.site] < TRIES:
            tries[node.site] += 1
            earlier = (each for each in readers[old.sources[0]] if each.index < node.index)
            uses = [each for each in earlier if each.site is not node.site]
            if uses and _shape_the_change(tape, ((node, 0),), uses):
                slots[node.site] = 0
    return slots


def _slots_for_w(node: Node) -> Iterator[int]:
    """Which operands the result could be an updated version of."""
    for slot, operand in enumerate(node.operands[:2] if node.is_entrywise else ()):
        others = [each for n, each in enumerate(node.operands) if n != slot]
        only_scales = node.op in (ops.MUL, ops.MAXIMUM, ops.MINIMUM) or (
            slot == 0 and (node.op is ops.DIV or node.formula.kind == "clip")
        )
        if type(operand) is Part and (
            (_adds(node) and not (slot and node.op is ops.SUB))
            or (only_scales and all(getattr(each, "size", 1) == 1 for each in others))
        ):
            yield slot


def _way_back(tape: Tape, new: Node, readers: Readers) -> Way | None:
    """The shortest way to a W that `new` is an update of."""
    spots = {reader.site.spot for reader in readers[new.index]}
    queue, seen = deque[tuple[Node, Way]]([(new, ())]), set[int]()
    while queue and len(seen) < LONGEST_SEARCH:
        node, so_far = queue.popleft()
        for slot in _slots_for_w(node):
            way, old = (*so_far, (node, slot)), node.operands[slot]
            uses = [
                reader
                for reader in readers[old.sources[0]]
                if reader.site.spot in spots
                and reader.index < node.index
                and all(reader.site is not each.site for each, _ in way)
            ]
            if uses and _shape_the_change(tape, way, uses):
                return way
            if (maker := tape.maker(old)) and maker.index not in seen:
                seen.add(maker.index)
                on_the_way = {each for each, _ in way}.__contains__
                if not any(_is_a_use(x, readers, on_the_way) for x in readers[maker.index]):
                    queue.append((maker, way))
    return None


def _shape_the_change(tape: Tape, way: Way, uses: Sequence[Node]) -> bool:
    """Whether D depends on these uses of W. A decay, which only scales W, does not count."""
    changes = (node.operands[1 - slot] for node, slot in way if _adds(node))
    starts = [n for each in changes if type(each) is Part for n in each.sources]
    behind = sorted(tape.behind(starts, lambda n: n >= uses[0].index), key=lambda x: -x.index)
    is_mixed = set[int]()  # with something else, between here and D
    for node in behind:
        if node.index in is_mixed or node.op not in _SCALING:
            is_mixed.update([node.index, *node.sources])
    if any(use.index in is_mixed for use in uses):
        return True
    # The gradient of a hinge loss depends on W only through a comparison.
    change, firsts = max(starts, default=0), {use.index for use in uses}
    after = set(firsts)
    for node in tape.nodes[uses[0].index : min(change, uses[0].index + LONGEST_SEARCH)]:
        if not after.isdisjoint(node.sources):
            after.add(node.index)
    return any(n < tape.compared.get(n, 0) <= change for n in after - firsts)


def _without_activations(
    tape: Tape, updates: list[Update], is_a_use: Callable[[Node], bool]
) -> list[Update]:
    """`x = x + f(x)` in a loop over layers looks like an update. But its first x is computed."""
    firsts: dict[Site, Update] = {}
    for update in updates:
        firsts.setdefault(update.last.site, update)
    olds = {n for update in updates for n in update.old.sources}
    computed = set[int]()  # from a weight
    for node in tape.nodes[: max((each.last.index for each in firsts.values()), default=0)]:
        sources = node.sources
        if not computed.isdisjoint(sources) or (not olds.isdisjoint(sources) and is_a_use(node)):
            computed.add(node.index)
    # A weight that starts as the whole number 0 is on the tape only after its first update.
    kept = {
        site
        for site, first in firsts.items()
        if computed.isdisjoint(first.old.sources) or _began_whole(tape.maker(first.old), site)
    }
    return [update for update in updates if update.last.site in kept]


def _began_whole(node: Node | None, site: Site) -> bool:
    return bool(node and node.site is site and type(node.operands[0]) is not Part)


def _numbered(updates: list[Update]) -> list[Update]:
    """After `w = b = 0.0`, two weights are one float until they move. The second is a new one.

    So are some rows of a table, if they are not just those that were updated before.
    """
    origins, sizes, moved, numbered = dict[int, int](), dict[int, int](), set[int](), []
    for update in sorted(updates, key=lambda each: each.last.index):
        old, new = update.old.start, update.last.result.start
        is_new = old in moved or sizes.setdefault(old, update.old.size) != update.old.size
        origins[new], sizes[new] = new if is_new else origins.get(old, old), update.last.result.size
        moved.add(old)
        numbered.append(update._replace(weight=origins[new]))
    return numbered
