"""Folding a big graph into few enough items to read.

Scopes fold first, the innermost before the outer ones. What is left merges by the expression that
made it, then by source line, then by operation. The finest folding that fits is the one used.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

from autograd.analysis.graph import Graph, Path
from autograd.analysis.source import Site
from autograd.analysis.structure.samples import SHARED
from autograd.origin import scope_of

# These limits keep a picture readable on one screen.
MOST_NODES = 60  # a graph of up to this many nodes is not folded,
MOST_COLUMNS = 16  # unless it repeats itself and would be wider than this
MOST_ITEMS = 36  # shapes in a folded picture
MOST_LINKS = 80  # arrows in a folded picture
MOST_INPUTS = 12  # that each keep a shape of their own
MOST_TERMS = 6  # of a neuron that is drawn alone, before its products merge
MOST_LEVELS = 6  # of scopes that are open inside one another
MOST_BESIDE = 4  # folded scopes next to an expanded one, before they merge
STRETCHES = 10  # into which a graph is cut if nothing in it repeats
NEIGHBOURS = 24  # of a node that is drawn with `around`


@dataclass(frozen=True)
class Item:
    """One shape in a picture: a node, a folded scope, or nodes merged for being alike."""

    kind: Literal["node", "scope", "merged", "omitted"]
    members: list[int]
    box: Path  # the open scope that it is drawn in
    scope: Path = ()  # the scope that it stands for


@dataclass(frozen=True)
class Picture:
    items: list[Item]
    item_of: dict[int, int]
    links: dict[tuple[int, int], int]  # (from, to): the number of edges


class _Kind(NamedTuple):
    """What nodes have in common when they are repeats of one another."""

    path: Path
    site: Site | None
    op: str
    in_module: bool  # in a module, a node's line only says where the model was called
    leaf: int | None  # leaves are told apart for as long as there is room


class _Key(NamedTuple):
    """Nodes with one key become one item."""

    box: Path
    scope: str | None
    likeness: Hashable = None


def fold(graph: Graph, expand: Iterable[Path] = ()) -> Picture:
    """The whole graph, with the scopes in `expand` open."""
    expanded = set(expand)
    opened = {path[:depth] for path in expanded for depth in range(len(path) + 1)}
    # Each expanded scope gets a picture's worth of room to itself.
    regions: dict[Path, list[int]] = defaultdict(list)
    region_of = {
        path: max((each for each in expanded if path[: len(each)] == each), key=len, default=())
        for path in set(graph.paths)
    }
    for i, path in enumerate(graph.paths):
        regions[region_of[path]].append(i)
    keys: dict[int, _Key] = {}
    for region, members in regions.items():
        is_context = bool(expanded) and not region
        keys |= _keys(graph, members, len(region), opened, levels=0 if is_context else MOST_LEVELS)
    # The way to an expanded scope is open too, but its many neighbours there are only context.
    beside = Counter(key.box for key in set(keys.values()) if key.scope is not None)
    for i, key in keys.items():
        if key.scope and beside[key.box] > MOST_BESIDE and key.box in opened - expanded - {()}:
            keys[i] = _Key(key.box, _unnumbered(key.scope))

    # A reader looks for the root and the inputs first, so they never fold, unless they are many.
    inputs = [i for i in graph.leaves if not (graph.paths[i] or i in graph.weights)]
    for i in [graph.root, *inputs * (len(inputs) <= MOST_INPUTS)]:
        keys[i] = _Key(keys[i].box, None, ("alone", i))

    return _grouped(graph, keys)


def fold_entry(graph: Graph, inside: list[int], before: list[int], path: Path) -> Picture:
    """One entry into the scope at `path`: the nodes made `inside`, and those that they use."""
    own = [i for i in before if i in graph.weights and graph.paths[i][: len(path)] == path]
    inputs = sorted(set(before).difference(own))
    crowded = len(own) > MOST_TERMS + 1 or len(inputs) > 2 * MOST_TERMS
    keys = _keys(
        graph, sorted(inside + own), len(path), {path}, levels=MOST_LEVELS, crowded=crowded
    )
    merge = len(inputs) > MOST_TERMS and crowded
    keys |= {
        i: _Key(path, None, ("input", i in graph.weights if merge else i, merge)) for i in inputs
    }
    if keys[inside[-1]].scope is None:
        keys[inside[-1]] = _Key(keys[inside[-1]].box, None, ("alone", inside[-1]))
    return _grouped(graph, keys)


def _grouped(graph: Graph, keys: dict[int, _Key]) -> Picture:
    groups: dict[_Key, list[int]] = defaultdict(list)
    for i in sorted(keys):
        groups[keys[i]].append(i)
    items = [
        Item("scope", members, key.box, graph.paths[members[0]][: len(key.box) + 1])
        if key.scope is not None
        else Item("node" if len(members) == 1 else "merged", members, key.box)
        for key, members in groups.items()
    ]
    return _linked(graph, items)


def _fits_unfolded(graph: Graph, members: list[int]) -> bool:
    if len(members) > MOST_NODES or sum(len(graph.operands[i]) for i in members) > 2 * MOST_NODES:
        return False
    columns: dict[int, int] = {}
    for i in members:
        columns[i] = 1 + max((columns.get(j, 0) for j in graph.operands[i]), default=0)
    structure = graph.structure
    samples = {structure.samples.of[i] for i in members if graph.operands[i]} - {SHARED}
    if structure.network and len(samples) > 1 and len(members) > MOST_NODES // 2:
        return False  # several samples through the same weights make a tangle
    repeats = len(samples) > 1 or len({structure.iterations.get(i, 0) for i in members}) > 1
    return not repeats or max(columns.values()) <= MOST_COLUMNS


def _keys(
    graph: Graph,
    members: list[int],
    depth: int,
    opened: set[Path],
    levels: int,
    crowded: bool = False,
) -> dict[int, _Key]:
    """Fold the scope that is `depth` deep, opening at most `levels` more inside it."""
    if not crowded and _fits_unfolded(graph, members):
        return {i: _Key(graph.paths[i], None, i) for i in members}

    numbered: dict[_Kind, int] = {}
    kind_of = {}
    for i in members:
        alone = i if (not graph.operands[i] and not crowded) or i == graph.root else None
        node = graph.values[i]
        in_module = bool((scope := scope_of(node)) and scope.caller)
        kind = _Kind(graph.paths[i], graph.sites[i], node.op.name, in_module, alone)
        kind_of[i] = numbered.setdefault(kind, len(numbered))
    kinds = list(numbered)
    links = {(kind_of[j], kind_of[i]) for i in members for j in graph.operands[i] if j in kind_of}

    deepest = max(len(kind.path) for kind in kinds)
    depths = range(min(deepest, depth + levels), depth - 1, -1)
    for keys in _foldings(kinds, depths, opened, graph.root):
        if len(set(keys)) <= MOST_ITEMS:
            drawn = {(keys[a], keys[b]) for a, b in links if keys[a] != keys[b]}
            if len(drawn) <= MOST_LINKS:
                return {i: keys[kind_of[i]] for i in members}
    # Nothing repeats, so cut the computation into consecutive stretches.
    box = graph.paths[members[0]][:depth]
    return {
        i: _Key(box, None, ("part", n * STRETCHES // len(members))) for n, i in enumerate(members)
    }


def _foldings(
    kinds: list[_Kind], depths: range, opened: set[Path], root: int
) -> Iterator[list[_Key]]:
    """Every way to fold, from the finest to the coarsest."""
    for grains, merge_numbered in (
        (("leaf", "site", "line"), False),
        (("leaf", "site", "line"), True),
        (("op",), True),
    ):
        for depth in depths:
            for grain in grains:
                yield [_key(kind, depth, opened, grain, merge_numbered, root) for kind in kinds]


def _key(
    kind: _Kind, depth: int, opened: set[Path], grain: str, merge_numbered: bool, root: int
) -> _Key:
    path = kind.path
    while depth < len(path) and path[: depth + 1] in opened:
        depth += 1
    if depth < len(path):
        return _Key(path[:depth], _unnumbered(path[depth]) if merge_numbered else path[depth])
    if grain == "leaf" or kind.leaf == root:
        return _Key(path, None, kind)
    if grain == "site" or (grain == "line" and kind.in_module):
        return _Key(path, None, (kind.site, kind.op))
    if grain == "line" and kind.site:
        return _Key(path, None, (kind.site.file, kind.site.line))
    return _Key(path, None, kind.op)


def _unnumbered(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def neighbourhood(graph: Graph, centre: int) -> Picture:
    """A node, what it is made from and what it goes into, for as far as there is room."""
    items = [Item("node", [centre], graph.paths[centre])]
    for onward in (graph.operands, graph.users):
        shown, ring = {centre}, [centre]
        for distance in range(3):
            ring = list(dict.fromkeys(j for i in ring for j in onward[i] if j not in shown))
            room = NEIGHBOURS // 2 + 1 - len(shown)
            if distance == 2 or (distance and len(ring) > room):
                room = 0
            items += [Item("node", [i], graph.paths[i]) for i in ring[:room]]
            shown.update(ring[:room])
            if ring[room:]:
                items.append(Item("omitted", ring[room:], ()))
                break
    return _linked(graph, items)


def _linked(graph: Graph, items: list[Item]) -> Picture:
    item_of = {i: n for n, item in enumerate(items) for i in item.members}
    links = {}
    for target, item in enumerate(items):
        used = chain.from_iterable(map(graph.operands.__getitem__, item.members))
        for source, edges in Counter(map(item_of.get, used)).items():
            if source is not None and source != target:
                links[source, target] = edges
    return Picture(items, item_of, links)


def scopes_named(graph: Graph, names: Sequence[str]) -> list[Path]:
    """The scopes that `names` mean. A name is a path, or its end: `MLP.layer1`, or `layer1`."""
    scopes = sorted({path[:n] for path in set(graph.paths) for n in range(1, len(path) + 1)})
    found = []
    for name in names:
        matches = [
            path
            for path in scopes
            if any(name == glue.join(path[n:]) for n in range(len(path)) for glue in "./")
        ]
        if not matches:
            known = ", ".join(".".join(path) for path in sorted(scopes, key=len)[:8])
            raise ValueError(f"no scope is called {name}. This graph has {known or 'no scopes'}")
        found += matches
    return found


def repeats(graph: Graph, item: Item) -> int:
    """How many times the item's code ran: entries into its scope, or nodes from one expression."""
    inner = [i for i in item.members if graph.operands[i]]
    if item.kind == "merged":
        counts = Counter((graph.sites[i], graph.values[i].op.name) for i in inner or item.members)
        return max(counts.values())
    entries = set()
    for i in inner:
        scope = graph.structure.scopes[i]
        for _ in graph.paths[i][len(item.scope) :]:
            scope = scope and scope.parent
        entries.add(scope)
    return len(entries) // len({graph.paths[i][len(item.box)] for i in item.members})
