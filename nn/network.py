"""Neurons, layers, multi-layer perceptrons and embeddings. There is not one derivative here."""

from __future__ import annotations

import math
import numbers
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from autograd.engine import Value, literal
from autograd.functions import dot, take
from autograd.interop.arrays import is_sequence
from autograd.interop.floats import is_number
from autograd.origin import all_made_here, current_scope
from nn.module import Module

Activation = str | Callable[[Value], Value]
Seed = int | random.Random | None

ACTIVATIONS = ("relu", "tanh", "sigmoid", "sign", "linear")


class Neuron(Module):
    """activation(w·x + b). The activation is ReLU by default, and linear with `nonlin=False`.

    `init` is "uniform" (weights from U(−1, 1)), "xavier" or "he", all with a zero bias, or a
    number r for weights and bias from U(−r, r). Without a `seed` they are drawn from `random`.

    >>> neuron = Neuron(2, activation="tanh", seed=0)
    >>> neuron([0.0, 0.0]).data
    0.0
    """

    def __init__(
        self,
        nin: int,
        nonlin: bool = True,
        *,
        activation: Activation | None = None,
        init: str | float = "uniform",
        seed: Seed = None,
        _nout: int = 1,
    ) -> None:
        _check_size(nin, "inputs")
        self.activation = _checked(activation or ("relu" if nonlin else "linear"))
        uniform = (_generator(seed) or random).uniform
        r = _radius(init, nin, _nout)
        self.w = _weights(nin, uniform, r)
        self.b = Value(0.0 if isinstance(init, str) else uniform(-r, r))

    def __call__(self, x: Any) -> Value:
        x = _inputs(x)
        if len(x) != len(self.w):
            batch = ". For a whole batch, use nn.predict(model, X)" * (len(self.w) == 1)
            raise ValueError(f"this neuron takes {len(self.w)} inputs, got {len(x)}{batch}")
        return self._activate(dot(self.w, x, self.b))

    def _activate(self, s: Value) -> Value:
        if isinstance(self.activation, str):
            return s if self.activation == "linear" else getattr(s, self.activation)()
        if scope := current_scope.get():
            scope.caller = None  # the nodes that the user's function makes belong to its own lines
        return self.activation(s)

    @property
    def nonlin(self) -> bool:
        return self.activation != "linear"

    @nonlin.setter
    def nonlin(self, nonlin: bool) -> None:
        if nonlin != self.nonlin:
            self.activation = "relu" if nonlin else "linear"

    def __repr__(self) -> str:
        name = getattr(self.activation, "__name__", str(self.activation))
        return f"{'ReLU' if name == 'relu' else name.capitalize()}Neuron({len(self.w)})"


class Layer(Module):
    """`nout` neurons on the same inputs. It returns a list, or a bare `Value` from one neuron.

    >>> len(Layer(3, 2)([1, 2, 3]))
    2
    """

    def __init__(
        self,
        nin: int,
        nout: int,
        *,
        nonlin: bool = True,
        activation: Activation | None = None,
        init: str | float = "uniform",
        seed: Seed = None,
    ) -> None:
        _check_size(nout, "neurons")
        seed = _generator(seed)
        self.neurons = [
            Neuron(nin, nonlin, activation=activation, init=init, seed=seed, _nout=nout)
            for _ in range(nout)
        ]

    def __call__(self, x: Any) -> Any:
        x = _inputs(x)
        outputs = [neuron(x) for neuron in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        return f"Layer of {self.neurons}"


class MLP(Module):
    """Layers in a row. `activation` is that of the hidden layers, and `output` that of the last.

    >>> len(MLP(3, [5, 1], activation="tanh").parameters())
    26
    """

    def __init__(
        self,
        nin: int,
        nouts: Sequence[int],
        *,
        activation: Activation = "relu",
        output: Activation = "linear",
        init: str | float = "uniform",
        seed: Seed = None,
    ) -> None:
        if not isinstance(nouts, Iterable) or not len(nouts):
            raise ValueError(f"expected a list of layer sizes, such as [16, 1], got {nouts!r}")
        seed = _generator(seed)
        activations = [_checked(activation)] * (len(nouts) - 1) + [output]
        self.layers = [
            Layer(size_in, size_out, activation=each, init=init, seed=seed)
            for size_in, size_out, each in zip([nin, *nouts], nouts, activations)
        ]

    def __call__(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def __repr__(self) -> str:
        return f"MLP of {self.layers}"


class Embedding(Module):
    """A table with a row of `size` weights for each of `count` things, such as letters.

    An index gives its row, and a list of indices gives a list of rows. The weights are drawn from
    U(−init, init), and "xavier" and "he" are as for a layer with `count` inputs.

    >>> letters = Embedding(26, 3, seed=0)
    >>> letters(25) == letters.rows[25], len(letters([7, 4, 11, 11]))
    (True, 4)
    """

    def __init__(
        self, count: int, size: int, *, init: str | float = "uniform", seed: Seed = None
    ) -> None:
        _check_size(count, "rows")
        _check_size(size, "weights in a row")
        uniform, r = (_generator(seed) or random).uniform, _radius(init, count, size)
        self.rows = [_weights(size, uniform, r) for _ in range(count)]

    def __call__(self, index: Any) -> list[Any]:
        if is_sequence(index):
            return [self(each) for each in index]
        return take(self.rows, index)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"Embedding({len(self.rows)}, {len(self.rows[0])})"


def neurons_by_layer(model: object) -> list[list[Neuron]]:
    """Empty unless the model is made of `Neuron`, `Layer` and `MLP`, and nothing else."""
    if type(model) is Neuron:
        return [[model]]
    layers: list[Any] = model.layers if type(model) is MLP else [model]
    ours = all(type(each) is Layer and {*map(type, each.neurons)} == {Neuron} for each in layers)
    return [layer.neurons for layer in layers] if ours else []


class _Inputs(tuple[Value, ...]):
    """Inputs that are known to be `Value`s, so that a layer's neurons do not each check them."""


def _inputs(x: Any) -> _Inputs:
    if type(x) is _Inputs:
        return x
    items = x if type(x) is list or is_sequence(x) else [x]
    return _Inputs([item if isinstance(item, Value) else _number(item) for item in items])


def _number(item: Any) -> Value:
    if type(item) is list or (is_sequence(item) and len(item) != 1):
        raise ValueError(
            "a neuron takes one list of numbers, got a list of lists. Flatten each sample into "
            "one row, or call the layer on each item of the sequence. For a whole batch, use "
            "nn.predict(model, X)"
        )
    return literal(item)


def _weights(count: int, uniform: Callable[[float, float], float], r: float) -> list[Value]:
    return all_made_here(lambda: [Value(uniform(-r, r)) for _ in range(count)])


def _generator(seed: Seed) -> random.Random | None:
    return seed if seed is None or isinstance(seed, random.Random) else random.Random(int(seed))


def _radius(init: str | float, nin: int, nout: int) -> float:
    """The r of U(−r, r), whose variance is r²/3."""
    named = {"uniform": 1.0, "xavier": math.sqrt(6 / (nin + nout)), "he": math.sqrt(6 / nin)}
    if isinstance(init, str) and init in named:
        return named[init]
    if is_number(init) and 0 <= float(init) < math.inf:
        return float(init)
    raise ValueError(f"init must be 'uniform', 'xavier', 'he' or a number ≥ 0, got {init!r}")


def _checked(activation: Activation) -> Activation:
    if callable(activation):
        ours = getattr(activation, "__module__", "") in ("autograd.functions", "autograd.engine")
        return activation.__name__ if ours and activation.__name__ in ACTIVATIONS else activation
    if str(activation).lower() not in ACTIVATIONS:
        raise ValueError(
            f"the activation must be a function or one of {', '.join(ACTIVATIONS)}, "
            f"got {activation!r}"
        )
    return activation.lower()


def _check_size(size: int, what: str) -> None:
    if not isinstance(size, numbers.Integral) or size < 1:
        raise ValueError(f"the number of {what} must be a whole number from 1 up, got {size!r}")
