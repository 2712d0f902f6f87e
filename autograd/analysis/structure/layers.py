"""Activations by unit and by layer, in any graph, whether or not it is a plain network.

A unit is one neuron's activation on every sample. A layer is the units with the same number of
activations before them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from autograd import ops
from autograd.analysis.structure.activations import Activation
from autograd.analysis.structure.hinges import is_hinge
from autograd.analysis.structure.neurons import Neurons
from autograd.analysis.wiring import Wiring
from autograd.origin import Scope


@dataclass(frozen=True)
class Layer:
    op: ops.Op | None  # None for an activation that never goes flat, or for none at all
    scoped: bool  # whether each unit has a scope, inside one for the layer
    hinge: bool
    units: list[list[Activation]]

    @property
    def activations(self) -> list[Activation]:
        return [each for unit in self.units for each in unit]


def layers_of(
    graph: Wiring, neurons: Neurons, scopes: list[Scope | None]
) -> tuple[list[Layer], list[int]]:
    """The layers, from the first, and for each node the number of activations before it."""
    by_out = {each.out: each for each in neurons.activations}
    for firing in neurons.firings:
        if firing.out == firing.s:
            by_out[firing.s] = Activation("", None, firing.s, (firing.s,))
    weight_of = {firing.s: min(firing.neuron) for firing in neurons.firings}

    depths, passed_on = [0] * len(graph), [0] * len(graph)
    # Activations with one *anchor* are one unit. A node's anchor is a weight of the nearest neuron
    # before it, even across a normalisation, or else the most used leaf that leads to it. Anchors
    # are compared as (whether it is a neuron's, how often it is used, which leaf it is).
    anchors: list[tuple[bool, int, int]] = []
    units: dict[Hashable, list[Activation]] = defaultdict(list)
    for i, operands in enumerate(graph.operands):
        anchor = max(map(anchors.__getitem__, operands), default=(False, len(graph.users[i]), -i))
        if i in weight_of:
            anchor = True, 0, weight_of[i]
        elif anchor[0]:
            anchor = anchors[min([j for j in operands if anchors[j][0]])]
        depths[i] = passed_on[i] = max(map(passed_on.__getitem__, operands), default=0)
        if activation := by_out.get(i):
            units[activation.name, is_hinge(graph, i), anchor].append(activation)
            if activation.name:
                anchor, passed_on[i] = (False, 0, 0), depths[i] + 1
        anchors.append(anchor)

    layers: dict[tuple[int, ops.Op | None, int, bool], list[list[Activation]]] = defaultdict(list)
    for unit in sorted(units.values(), key=lambda unit: graph.born[unit[0].out]):
        i = unit[0].out
        scope = scopes[i]
        module = (scope.parent and scope.parent.module) or -1 if scope and scope.module else 0
        layers[depths[i], unit[0].op, module, is_hinge(graph, i)].append(unit)
    keys = sorted(layers, key=lambda key: key[0])
    return [Layer(key[1], bool(key[2]), key[3], layers[key]) for key in keys], depths
