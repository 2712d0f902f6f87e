"""The iterations of a loop that carries something forward, such as a spring's or an RNN's state.

Nodes are of one *kind* if one expression made them from the same leaves. A loop makes each of its
kinds once a turn, so in the order of creation a new turn begins when a kind comes round again.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from autograd.analysis.structure.neurons import Neurons
from autograd.analysis.structure.samples import SHARED, Samples
from autograd.analysis.wiring import Wiring

FEWEST = 3  # turns
MOST_TRIES = 12  # kinds that are tested for building on themselves, since each test is a sweep


def iterations_of(graph: Wiring, neurons: Neurons, samples: Samples) -> dict[int, int]:
    runs: dict[int, list[int]] = defaultdict(list)  # each sample has a loop of its own
    for i in sorted(range(len(graph)), key=graph.born.__getitem__):
        if graph.operands[i] and (samples.of[i] != SHARED or not samples.ends):
            runs[samples.of[i]].append(i)
    kinds = {i: _kind(graph, i) for run in runs.values() for i in run}
    in_sums = {i for firing in neurons.firings for i in firing.nodes if i < firing.s}
    beat = _beat(graph, max(runs.values(), key=len, default=[]), kinds, in_sums)
    if not graph.recorded_births:
        return _by_distance(graph, runs.values(), kinds, beat)
    found = {}
    for run in runs.values() if beat else ():
        repeats = Counter(graph.sites[i] or kinds[i] for i in run)
        turn = 0
        seen: set[Hashable] = set()
        for i in run:
            if kinds[i] in seen:
                turn, seen = turn + 1, set()
            if kinds[i] in beat:
                seen.add(kinds[i])
            if repeats[graph.sites[i] or kinds[i]] > 1:
                found[i] = turn
    return found


def _by_distance(
    graph: Wiring, runs: Iterable[list[int]], kinds: dict[int, Hashable], beat: set[Hashable]
) -> dict[int, int]:
    """Where nothing saw the order: of one kind, the node furthest from the root came first."""
    distances = [0] * len(graph)
    for i in reversed(range(graph.root)):
        distances[i] = 1 + max([distances[user] for user in graph.users[i]])
    found = {}
    for run in runs:
        seen: Counter[Hashable] = Counter()
        for i in sorted(run, key=lambda i: -distances[i]):
            if kinds[i] in beat and any(
                not graph.operands[j] and j not in graph.loose for j in graph.operands[i]
            ):
                found[i] = seen[kinds[i]]
                seen[kinds[i]] += 1
    return found


def _kind(graph: Wiring, i: int) -> Hashable:
    leaves = (
        j for j in graph.operands[i] if not graph.operands[j] and len(graph.users[j]) >= FEWEST
    )
    return graph.sites[i], graph.values[i].op.name, i in graph.by_the_way, frozenset(leaves)


def _beat(
    graph: Wiring, run: list[int], kinds: dict[int, Hashable], in_sums: set[int]
) -> set[Hashable]:
    """The kinds that come once a turn. The first and the last turn may lack one."""
    members: dict[Hashable, list[int]] = defaultdict(list)
    for i in run:
        members[kinds[i]].append(i)
    counts = {kind: len(nodes) for kind, nodes in members.items() if len(nodes) >= FEWEST}
    usual = Counter(counts.values())
    # The likeliest: of a count that many kinds have, from a known line or leaf, late in the turn.
    candidates = sorted(
        counts, key=lambda kind: (-usual[counts[kind]], counts[kind], -members[kind][-1])
    )
    for kind in candidates[:MOST_TRIES]:
        nodes = members[kind]
        adds_up = (
            len(in_sums.intersection(nodes)) == len(nodes) and nodes[0] in graph.operands[nodes[1]]
        )
        if not adds_up and _builds_on_itself(graph, nodes):
            return {each for each, count in counts.items() if abs(count - len(nodes)) <= 1}
    return set()


def _builds_on_itself(graph: Wiring, nodes: list[int]) -> bool:
    """Whether most of these lie on one path."""
    chain: dict[int, int] = defaultdict(int)
    wanted = set(nodes)
    for i in range(min(nodes), max(nodes) + 1):
        chain[i] = max([chain[j] for j in graph.operands[i]], default=0) + (i in wanted)
    longest = max(chain.values())
    return longest >= FEWEST and 2 * longest >= len(nodes)
