"""A network: fully connected layers, one after another, with a firing for each sample."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from autograd.analysis.structure.inputs import in_input_order
from autograd.analysis.structure.neurons import Firing
from autograd.analysis.wiring import Wiring
from autograd.engine import Value
from autograd.ops import ADD, DIV, DOT, LITERAL, LOG, TOTAL, factors
from autograd.support.parameters import is_parameter

LEAST_SHARE = 10  # a network must hold one in so many of the graph's edges, to stand for it


@dataclass(frozen=True)
class Neuron:
    weights: list[int]  # one for each input, or for each neuron of the layer before
    bias: Value | None  # a leaf, or a literal
    firings: list[Firing | None]  # one for each sample, or None if its loss leaves this output out

    @property
    def fired(self) -> list[Firing]:
        return [firing for firing in self.firings if firing]


@dataclass(frozen=True)
class Network:
    layers: list[list[Neuron]]
    parameters: list[int]

    @property
    def sample_count(self) -> int:
        return len(self.layers[0][0].firings)

    @property
    def sizes(self) -> list[int]:
        return [len(self.layers[0][0].weights), *map(len, self.layers)]

    @property
    def is_worth_drawing(self) -> bool:
        """One neuron, or a chain of them, on one sample or one input is clearer as a formula."""
        return max(self.sizes[1:]) > 1 or (self.sizes[0] > 1 and self.sample_count > 1)

    @cached_property
    def inputs(self) -> list[list[list[Value]]]:
        """The nodes of each input of each sample. A plain number is a literal in each neuron."""
        found: list[list[list[Value]]] = [
            [[] for _ in range(self.sizes[0])] for _ in range(self.sample_count)
        ]
        for neuron in self.layers[0]:
            for row, firing in zip(found, neuron.firings):
                for same, w in zip(row, neuron.weights) if firing else ():
                    if firing and (not same or same[0] is not firing.inputs[w]):
                        same.append(firing.inputs[w])
        return found


def network_of(graph: Wiring, firings: list[Firing]) -> Network | None:
    by_out = {graph.values[firing.out]: firing for firing in firings}
    layers = _in_layers(graph, firings, by_out)
    sample_of = layers and _samples(layers, by_out)
    if not sample_of or not _is_most_of(graph, layers):
        return None
    if _mixes_samples(graph, layers[-1], sample_of) or _repeats_samples(graph, layers, sample_of):
        return None
    order = _in_order(graph, layers[-1], sample_of)
    network: list[list[Neuron]] = []
    for layer in layers:
        neurons = _neurons(graph, {f: order.get(sample_of[f]) for f in layer}, len(order))
        complete = layer is layers[-1] or all(all(neuron.firings) for neuron in neurons)
        if not (
            neurons and complete and _line_up(graph, neurons, network[-1] if network else None)
        ):
            return None
        network.append(neurons)
    return (
        None if _misses_a_sample(graph, network) else Network(network, _parameters(graph, network))
    )


def _neurons(graph: Wiring, samples: dict[Firing, int | None], count: int) -> list[Neuron]:
    """One layer's firings, grouped by neuron. Empty if one has no sample, or fires twice on it."""
    rows: dict[frozenset[int], list[Firing | None]] = defaultdict(lambda: [None] * count)
    for firing, sample in samples.items():
        if sample is None or rows[firing.neuron][sample]:
            return []
        rows[firing.neuron][sample] = firing

    def rank(leaf: int) -> tuple[bool, int]:
        held = graph.holders.get(leaf)
        return (False, held[0].rank) if held else (True, graph.born[leaf])

    neurons = []
    for weights in sorted(rows, key=lambda weights: min(map(rank, weights))):
        row, first = rows[weights], next(filter(None, rows[weights]))
        bias = first.bias if all(_same(first.bias, f.bias) for f in row if f) else None
        neurons.append(Neuron(sorted(weights, key=rank), bias, row))
    return neurons


def _parameters(graph: Wiring, network: list[list[Neuron]]) -> list[int]:
    every = [neuron for layer in network for neuron in layer]
    biases = [graph.number[n.bias] for n in every if n.bias in graph.number]
    return [*dict.fromkeys([*(w for n in every for w in n.weights), *biases])]


def _in_layers(
    graph: Wiring, firings: list[Firing], by_out: dict[Value, Firing]
) -> list[list[Firing]]:
    """The firings by layer. Empty if a neuron is in no layer, or in two, as it is in a loop."""
    after = graph.downstream(firing.s for firing in firings)
    depths: dict[Firing | None, int] = {}
    layers: dict[int, list[Firing]] = defaultdict(list)
    for firing in firings:
        before = {depths.get(by_out.get(x)) for x in firing.inputs.values()}
        if not any(graph.number.get(x) in after for x in firing.inputs.values()):
            depths[firing] = 0
        elif len(before) == 1 and (depth := before.pop()) is not None:
            depths[firing] = depth + 1
        elif _is_part_of_the_loss(graph, firing):
            continue
        else:
            return []
        layers[depths[firing]].append(firing)
    return _without_labels(list(layers.values()))


def _without_labels(found: list[list[Firing]]) -> list[list[Firing]]:
    """The layers, less any last ones whose "weights" differ from sample to sample.

    Such leaves are labels in the loss. The result is empty if a neuron is in two layers.
    """
    neurons = [{firing.neuron for firing in layer} for layer in found]
    if len(set().union(*neurons)) < sum(map(len, neurons)):
        return []
    while len(found) > 1 and len(found[0]) > len(neurons[0]) and len(found[-1]) == len(neurons[-1]):
        del found[-1], neurons[-1]
    return found


def _is_part_of_the_loss(graph: Wiring, firing: Firing) -> bool:
    """Whether a weighted sum is a scaling, a Σ y·log p, or a final a·loss + b·penalty.

    The last is told by its inputs, which in a layer would all be made by one operation.
    """
    operations = {x.op for x in firing.inputs.values()}
    is_final_mix = firing.s == graph.root and firing.bias is None and len(operations) > 1
    return len(firing.inputs) == 1 or LOG in operations or is_final_mix


def _is_most_of(graph: Wiring, layers: list[list[Firing]]) -> bool:
    """Whether the layers are the model: no other weights feed them, and no larger part follows."""
    inputs = (x for firing in layers[0] for x in firing.inputs.values() if x.operands)
    before = {graph.number[x] for x in inputs}
    for i in reversed(range(max(before, default=-1) + 1)):
        if i in before:
            before.update(graph.operands[i])
    if any(is_parameter(graph.values[i]) for i in before):
        return False
    inside = sum(len(graph.operands[i]) for layer in layers for f in layer for i in f.nodes)
    return LEAST_SHARE * inside >= sum(map(len, graph.operands)) and len(before) <= inside


def _mixes_samples(graph: Wiring, outputs: list[Firing], sample_of: dict[Firing, Hashable]) -> bool:
    """Whether the "samples" weigh one another, as the tokens in attention do.

    Then what follows the layers is more of the model, and no loss. A loss may multiply a sample
    by the others once, as a likelihood does.
    """
    if graph.from_formula and not any(node.op is DOT for node in graph.values):  # no matrices
        return False
    several = object()
    source: dict[Value, Hashable] = {graph.values[f.out]: sample_of[f] for f in outputs}
    weighed: dict[Hashable, set[Value]] = defaultdict(set)
    for node in graph.values[min(f.out for f in outputs) :]:
        if node in source or not (sources := {source[v] for v in node.operands if v in source}):
            continue
        source[node] = sources.pop() if len(sources) == 1 else several
        xs, ys = (
            (node.operands[:1], node.operands[1:])
            if node.op is DIV
            else factors(node.op, node.operands)[:2]
        )
        for a, b in zip(xs, ys):
            if a in source and b in source and source[a] != source[b]:
                weighed[source[a]].add(a)
                weighed[source[b]].add(b)
    return any(len(nodes) > 1 for sample, nodes in weighed.items() if sample is not several)


def _repeats_samples(
    graph: Wiring, layers: list[list[Firing]], sample_of: dict[Firing, Hashable]
) -> bool:
    """Whether the model is worked out several times for each sample, as in (f(x) − y)·(f(x) − y).

    Then "samples" with equal inputs always meet one another before they meet the rest. Data may
    have equal rows too, but those only meet in the sum of all the losses.
    """
    inputs = {
        sample_of[f]: tuple(sorted(repr(x.data) for x in f.inputs.values())) for f in layers[0]
    }
    distinct = set(inputs.values())
    if 2 * len(distinct) > len(inputs):
        return False
    sources = {f.out: {sample_of[f]} for f in layers[-1]}
    repeated = set()
    mixed: set[int] = set()  # the nodes that different inputs lead to
    for i in range(min(sources), len(graph)):
        parts = [sources[j] for j in graph.operands[i] if j in sources]
        samples = set().union(*parts)
        rows = {inputs[sample] for sample in samples}
        if len(rows) > 1 or not mixed.isdisjoint(graph.operands[i]):
            mixed.add(i)
        elif parts:
            sources[i] = samples
            may_be_the_total = len(distinct) == 1 and graph.values[i].op in (ADD, TOTAL)
            if len(samples) > max(map(len, parts)) and not may_be_the_total:
                repeated |= rows
    return repeated == distinct


def _misses_a_sample(graph: Wiring, network: list[list[Neuron]]) -> bool:
    """Whether a neuron is also computed in a way that is no weighted sum, such as w / 2 + b."""
    inside = {i for layer in network for neuron in layer for f in neuron.fired for i in f.nodes}
    for neuron in (each for layer in network for each in layer if each.bias in graph.number):
        assert neuron.bias is not None
        others = (i for i in graph.users[graph.number[neuron.bias]] if i not in inside)
        terms = (j for i in others if graph.values[i].op is ADD for j in graph.operands[i])
        quotients = (j for j in terms if graph.values[j].op is DIV)
        if any(graph.operands[j][0] in neuron.weights for j in quotients):
            return True
    return False


def _samples(layers: list[list[Firing]], by_out: dict[Value, Firing]) -> dict[Firing, Hashable]:
    """For each firing, a key that those of one sample share. Empty if a neuron mixes samples."""
    sample_of: dict[Firing, Hashable] = {}
    if len(layers) == 1:
        seen: Counter[Hashable] = Counter()  # two samples may be equal
        for firing in layers[0]:
            inputs = [repr(firing.inputs[w].data) for w in firing.inputs]
            seen[key := (firing.neuron, numbers := tuple(sorted(inputs)))] += 1
            sample_of[firing] = numbers, seen[key]
        return sample_of
    for layer in layers[1:]:
        for firing in layer:
            feeders = [by_out[x] for x in firing.inputs.values()]
            sample = sample_of[firing] = sample_of.get(feeders[0], firing)
            if any(sample_of.setdefault(feeder, sample) != sample for feeder in feeders):
                return {}
    return sample_of if all(firing in sample_of for firing in layers[0]) else {}


def _in_order(
    graph: Wiring, outputs: list[Firing], sample_of: dict[Firing, Hashable]
) -> dict[Hashable, int]:
    """A number for each sample, in the order of computing, or else of a list of predictions."""
    held = [graph.holders.get(firing.out) for firing in outputs]
    lists = {holders[0].variable for holders in held if holders}
    listed = sum(holders[0].variable in lists for holders in graph.holders.values())
    by_list = not graph.recorded_births and all(held) and listed == len(outputs)

    def when(firing: Firing) -> int:
        return graph.holders[firing.out][0].rank if by_list else graph.born[firing.s]

    samples = dict.fromkeys(sample_of[firing] for firing in sorted(outputs, key=when))
    return {sample: n for n, sample in enumerate(samples)}


def _line_up(graph: Wiring, layer: list[Neuron], before: list[Neuron] | None) -> bool:
    """Put each neuron's weights in the order of the inputs. False if one lacks an input."""
    if before:
        place = {graph.values[f.out]: n for n, neuron in enumerate(before) for f in neuron.fired}
        for neuron in layer:
            inputs = neuron.fired[0].inputs
            neuron.weights.sort(key=lambda w: place[inputs[w]])
            wanted = list(range(len(before)))
            if any([place[f.inputs[w]] for w in neuron.weights] != wanted for f in neuron.fired):
                return False
        return True
    # Plain numbers have no identity, so an input is known by its numbers on all the samples.
    first = max(layer, key=lambda neuron: len(neuron.fired))
    order = in_input_order(graph, first.fired[0], first.weights)
    for neuron in layer:
        both = [(a, b) for a, b in zip(first.firings, neuron.firings) if a and b]
        free = defaultdict(list)
        for w in reversed(neuron.weights):
            free[repr([own.inputs[w].data for _, own in both])].append(w)
        columns = [free[repr([theirs.inputs[w].data for theirs, _ in both])] for w in order]
        lined_up = [column.pop() for column in columns if column]
        if not len(lined_up) == len(order) == len(neuron.weights):
            return False
        neuron.weights[:] = lined_up
    return True


def _same(a: Value | None, b: Value | None) -> bool:
    return a is b or (
        a is not None and b is not None and a.op is b.op is LITERAL and a.data == b.data
    )
