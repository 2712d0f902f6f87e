"""What a graph is made of: neurons, layers, samples and the iterations of a loop.

It is read off the graph alone, so it is the same for every engine and every way of writing a net.
Names, folding, findings, the network view and "by sample" all start from here.
"""

from __future__ import annotations

from functools import cached_property

from autograd.analysis.structure.layers import Layer, layers_of
from autograd.analysis.structure.loops import iterations_of
from autograd.analysis.structure.network import Network, network_of
from autograd.analysis.structure.neurons import Firing, Neurons, neurons_of
from autograd.analysis.structure.samples import SHARED, Samples, samples_of
from autograd.analysis.structure.scopes import scopes_of
from autograd.analysis.structure.targets import Target, listed, targets_of
from autograd.analysis.wiring import Wiring
from autograd.origin import Scope

_OF_THE_SHAPE = "neurons firing_at layers network samples scopes"


class Structure:
    def __init__(self, graph: Wiring) -> None:
        self._graph = graph

    def on(self, twin: Wiring) -> Structure:
        """The structure of another pass that has this shape. Its targets are its own."""
        other = Structure(twin)
        vars(other).update({name: getattr(self, name) for name in _OF_THE_SHAPE.split()})
        return other

    def without_parts(self) -> Structure:
        """For a graph that is known to be no network, no sum over samples and no loop."""
        self.network, self.iterations = None, {}
        self.samples = Samples([], [SHARED] * len(self._graph))
        return self

    @cached_property
    def neurons(self) -> Neurons:
        return neurons_of(self._graph)

    @cached_property
    def firing_at(self) -> dict[int, Firing]:
        """Each firing, under the number of the node that is its weighted sum."""
        return {firing.s: firing for firing in self.neurons.firings}

    @cached_property
    def layers(self) -> tuple[list[Layer], list[int]]:
        """The activations by layer, in any graph, and how many lie before each node."""
        return layers_of(self._graph, self.neurons, self.scopes)

    @cached_property
    def network(self) -> Network | None:
        """None unless the neurons stand in fully connected layers, one after another."""
        return network_of(self._graph, self.neurons.firings)

    @cached_property
    def samples(self) -> Samples:
        return samples_of(self._graph, self.network)

    @cached_property
    def targets(self) -> list[Target]:
        return targets_of(self._graph, self.network, self.samples) if self.network else []

    @cached_property
    def sample_names(self) -> list[str]:
        """`sample 2: (0, 1) → 1`. It takes a network to show what the inputs and the target are."""
        names = [f"sample {n}" for n in range(1, len(self.samples.ends) + 1)]
        for n, inputs in enumerate(self.network.inputs if self.network else ()):
            names[n] += f": {listed([same[0].data for same in inputs])}"
            names[n] += f" → {self.targets[n].text}" if self.targets[n].text else ""
        return names

    @cached_property
    def iterations(self) -> dict[int, int]:
        """For each node that a loop made, which time round that was, from 0."""
        return {} if self.network else iterations_of(self._graph, self.neurons, self.samples)

    @cached_property
    def scopes(self) -> list[Scope | None]:
        """Each node's scope. A network that has none for its layers and neurons gets them here."""
        return scopes_of(self._graph, self.network)
