"""A graph with its meaning: its structure, and a name and a scope for every node."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from autograd.analysis import gradient_names, names
from autograd.analysis.arrays.cards import MOST_CARDS, Card, cards_of
from autograd.analysis.arrays.naming import entry_stems, named
from autograd.analysis.structure import Structure
from autograd.analysis.wiring import Wiring
from autograd.capture.engines.mirror import is_node
from autograd.interop.arrays import is_array
from autograd.origin import Position, Scope
from autograd.support.gradient_notes import gradient_note
from autograd.support.parameters import is_parameter

Path = tuple[str, ...]  # the names of the scopes around a node, outermost first


def dotted(path: Path) -> str:
    """
    >>> dotted(("MLP", "layer0", "n1")), dotted(("W", "W[1]"))
    ('MLP.layer0.n1', 'W[1]')
    """
    return ".".join(
        name for name, inner in zip(path, (*path[1:], "")) if not inner.startswith(f"{name}[")
    )


class Stop(NamedTuple):
    """The backward() at which a script was stopped."""

    call: int
    at: Position | None


class Graph(Wiring):
    # Set where a script is stopped just before backward(): the leaves that it is training.
    must_be_zero: list[int] | None = None
    stop: Stop | None = None

    @cached_property
    def structure(self) -> Structure:
        return Structure(self)

    @cached_property
    def weights(self) -> set[int]:
        """The leaves that a module holds, or that are the weights and biases of a network."""
        network = self.structure.network
        found = network.parameters if network and network.is_worth_drawing else ()
        return {i for i in self.leaves if is_parameter(self.values[i])}.union(found)

    @cached_property
    def parameters(self) -> list[int]:
        """The leaves that a module holds. In a graph without modules, any leaf may be one."""
        return [i for i in self.leaves if is_parameter(self.values[i])] or self.leaves

    @cached_property
    def stems(self) -> list[str]:
        return gradient_names.with_gradients(self, self._plain_stems, self.gradients)

    @cached_property
    def _plain_stems(self) -> list[str]:
        stems = names.stems(self)
        for i, stem in entry_stems(self, self._cards).items():
            stems[i] = str(self.values[i].label) or stem
        return stems

    @cached_property
    def _cards(self) -> list[Card]:
        return named(self, cards_of(self))

    @cached_property
    def arrays(self) -> list[Card]:
        """A card for each array, and each number beside them. Empty if no array call made it."""
        for card in self._cards:
            if not card.shape and (i := card.nodes[0]) is not None:
                card.name = self.names[i]
        return self._cards

    def required_arrays(self) -> list[Card]:
        if not self.arrays:
            raise ValueError(
                f"this graph cannot be shown by array: that takes from 1 to {MOST_CARDS} calls on "
                "arrays of Values. Make its leaves with array(), or look at it by scalar"
            )
        return self.arrays

    def is_shown_by_array(self, by: str | None, needs_scalars: bool = False) -> bool:
        """`by` is what the user asked for. Without it, a graph that has arrays is shown by them."""
        if by not in (None, "array", "scalar"):
            raise ValueError(f'by must be "array" or "scalar", got {by!r:.60}')
        if by == "array" and needs_scalars:
            raise ValueError(
                "forward mode, a network and a part of a graph are shown by scalar. Leave out by"
            )
        if by == "array":
            return bool(self.required_arrays())
        return by is None and not needs_scalars and bool(self.arrays)

    def array_for(self, wanted: Any) -> Card | None:
        """The card of an array, given itself or its name. None for a node or a node's name."""
        if isinstance(wanted, str):
            return next(
                (x for x in self.arrays if x.shape and _plain(x.name) == _plain(wanted)), None
            )
        if not is_array(wanted):
            return None
        entries = wanted.shape, tuple(wanted.flat)
        for card in self.required_arrays():
            if (card.shape, card.entries) == entries:
                return card
        raise ValueError(
            "that array is not one of this graph's. Give a whole array that the root depends on, "
            "or one entry"
        )

    @cached_property
    def gradients(self) -> dict[int, tuple[str, ...]]:
        """The nodes that `gradients` made. ∂L/∂x has ("L", "x"), and ∂²L/∂x∂y one more."""
        return gradient_names.gradients_in(self, self._plain_stems)

    def derivative_names(self, of: int, by: str, is_leaf: bool) -> tuple[str, ...]:
        """The same for the derivative of one of this graph's nodes."""
        return (*((is_leaf and self.gradients.get(of)) or (self.names[of],)), by)

    @cached_property
    def differentiated(self) -> tuple[Graph, int | None] | None:
        """If the root is ∂L/∂x, then L's graph, and x's number there if L depends on it."""
        if not (note := gradient_note(self.nodes[self.root])):
            return None
        return (first := Graph(note.root)), first.find(note.by)

    @cached_property
    def keys(self) -> list[str]:
        """A distinct name for each node, made from its label or its source. JSON uses these."""
        return names.distinct(self, self.stems)

    @cached_property
    def where(self) -> dict[int, str]:
        """What the user would type to get at each leaf, where their variables lead to it."""
        return {i: self.holders[i][0].path for i in self.leaves if i in self.holders}

    @cached_property
    def names(self) -> list[str]:
        return names.for_people(self, self.stems, self.keys)

    @cached_property
    def path_of(self) -> dict[Scope | None, Path]:
        """Two modules of one name are told apart as `MLP` and `MLP#2`."""
        known: dict[Scope | None, Path] = {None: ()}
        modules: dict[Path, dict[int, int]] = {}

        def path(scope: Scope | None) -> Path:
            if scope and scope not in known:
                outer = path(scope.parent)
                namesakes = modules.setdefault((*outer, scope.name), {})
                nth = namesakes.setdefault(scope.module, len(namesakes) + 1)
                known[scope] = (*outer, scope.name if nth == 1 else f"{scope.name}#{nth}")
            return known[scope]

        scopes = self.structure.scopes
        for i in sorted(range(len(self)), key=self.born.__getitem__):
            path(scopes[i])
        return known

    @cached_property
    def homes(self) -> list[Scope | None]:
        """Each node's scope. A weight belongs to the module or neuron that first uses it."""
        scopes = self.structure.scopes
        homes = list(scopes)
        for i in self.weights:
            uses = (scope for user in self.users[i] if (scope := scopes[user]) and scope.module)
            homes[i] = next(uses, scopes[i])
        return homes

    @cached_property
    def paths(self) -> list[Path]:
        return [self.path_of[scope] for scope in self.homes]

    def find(self, wanted: Any) -> int | None:
        """The number of a node, given itself or its name. None for a node of some other graph."""
        if is_array(wanted) or (isinstance(wanted, str) and self.array_for(wanted)):
            raise ValueError(
                "that is a whole array, and one number is needed. Give an entry, as in W[0,1]"
            )
        if not isinstance(wanted, str):
            if not (self.mirror.reader.is_node(wanted) or is_node(wanted)):
                raise TypeError(f"expected a node or a node's name, got {wanted!r:.60}")
            return next((i for i, node in enumerate(self.nodes) if node is wanted), None)
        found = [self.root] if wanted == self.names[self.root] else self.called(wanted)
        if len(found) > 1:
            first, last = self.names[found[0]], self.names[found[-1]]
            raise ValueError(f"{len(found)} nodes are called {wanted}: pick from {first} to {last}")
        return found[0]

    def name_of_stranger(self, node: Any) -> str:
        """What to call a node that is not part of this graph."""
        return str(self.mirror.reader.label(node) or "wrt")

    def called(self, name: str) -> list[int]:
        """The nodes with this name. `h` stands for all of `h#1`, `h#2`, …; spaces are optional.

        Failing that: the leaf at this path or at its end, or else the nodes of this expression in
        the source, or of this operation.
        """
        for found in self._matches(name):
            if found:
                return sorted(set(found), key=self.born.__getitem__)
        known = list(
            dict.fromkeys([*(self.names[i] for i in self.leaves[:2000]), *self.names[-2000:]])
        )
        near = difflib.get_close_matches(name, known, cutoff=0.4) or [
            self.names[i] for i in self.leaves[:6]
        ]
        raise ValueError(f"no node is called {name}. Some that exist: {', '.join(near)}")

    def _matches(self, name: str) -> Iterator[list[int]]:
        """The nodes that each reading of a name gives, from the strictest to the loosest."""
        if name == self.names[self.root] == self.stems[self.root]:  # the last of `loss#1`, `loss#2`
            yield [i for i, stem in enumerate(self.stems) if stem == name]
        for spelling in (str, _plain):
            for known in (self.names, self.keys, self.stems):
                yield [i for i, each in enumerate(known) if spelling(each) == spelling(name)]
        if wanted := _plain(name):
            yield from self._loose_matches(wanted)

    def _loose_matches(self, wanted: str) -> Iterator[list[int]]:
        ways = [(i, f".{_plain(each.path)}") for i in self.where for each in self.holders[i]]
        yield [i for i, path in ways if path == f".{wanted}"]
        yield [i for i, path in ways if path.endswith(f".{wanted}")]
        yield [i for i, holders in self.holders.items() if any(x.path == wanted for x in holders)]
        yield [i for i, site in enumerate(self.sites) if site and _plain(site.expression) == wanted]
        yield [i for i, node in enumerate(self.values) if node.op.name == wanted]


def _plain(name: str) -> str:
    """Without spaces, and without the quotes that a shell takes out of `state["wte"]`.

    `W[0,1]` is spelled as `W[0][1]`.
    """
    return name.replace(" ", "").replace('"', "").replace("'", "").replace(",", "][")
