"""Scopes for a network's layers and neurons, where its code opened none."""

from __future__ import annotations

import re
from itertools import takewhile

from autograd.analysis.structure.network import Network
from autograd.analysis.wiring import Wiring
from autograd.origin import Scope, scope_of


def scopes_of(graph: Wiring, network: Network | None) -> list[Scope | None]:
    scopes = [scope_of(node) for node in graph.values]
    if not (network and network.is_worth_drawing):
        return scopes
    own = [scopes[f.s] for layer in network.layers for neuron in layer for f in neuron.fired]
    if len(set(own)) == len(own) and all(scope and scope.module for scope in own):
        return scopes

    def shared(weights: list[int]) -> list[str]:
        """`W`, `[1]` for `W[1][0]` and `W[1][1]`: the steps that lead to them all."""
        paths = [graph.holders[w][0].path if w in graph.holders else "" for w in weights]
        steps = zip(*(re.split(r"(?=[.\[])", path)[:-1] for path in paths))
        return [same[0] for same in takewhile(lambda same: len(set(same)) == 1, steps)]

    layer_steps = _until_distinct(
        [shared([w for n in layer for w in n.weights]) for layer in network.layers]
    )
    for n, (layer, name) in enumerate(zip(network.layers, _named(layer_steps, "layer"))):
        steps = [shared(neuron.weights)[len(layer_steps[n]) :] for neuron in layer]
        inside = _until_distinct(steps)
        if inside[0][:1] and inside[0][0].startswith("["):  # an index alone is no name
            inside = [layer_steps[n][-1:] + each for each in inside]
        outs = [graph.holders.get(neuron.fired[0].out) for neuron in layer]
        if not all(layer_steps):  # weights such as w1 to w8, whose outputs may have names too
            inside = [[held[0].path] if held and network.sample_count == 1 else [] for held in outs]
        entries: dict[tuple[int, Scope | None], Scope] = {}
        for neuron, own_name in zip(layer, _named(inside, "n")):
            for sample, firing in enumerate(neuron.firings):
                if firing:
                    around = scopes[firing.s]
                    outer = entries.setdefault((sample, around), Scope(name, around, -2 - n))
                    scope = Scope(own_name, outer, -1)
                    for i in firing.nodes:
                        scopes[i] = scope
                        for j in graph.loose.intersection(graph.operands[i]):
                            scopes[j] = scope
    return scopes


def _until_distinct(paths: list[list[str]]) -> list[list[str]]:
    """Cut where they have come apart. A lone one is cut after its first index."""
    for length in range(1, max(map(len, paths)) + 1):
        cut = [path[:length] for path in paths]
        if len(set(map(tuple, cut))) == len(cut) and (len(cut) > 1 or cut[0][-1][0] == "["):
            return cut
    return [path[:1] for path in paths] if len(paths) == 1 else [[] for _ in paths]


def _named(paths: list[list[str]], stem: str) -> list[str]:
    """By their paths if all have one, or else by number."""
    names = ["".join(path).lstrip(".") for path in paths]
    return names if all(names) else [f"{stem}{n}" for n in range(len(names))]
