"""A network as PyTorch's, for those who outgrow scalars."""

from __future__ import annotations

from typing import Any

from nn.module import Module
from nn.network import ACTIVATIONS, neurons_by_layer


def to_torch(model: Module) -> Any:
    """An equal `torch.nn.Sequential`, in float64, from a `Neuron`, `Layer` or `MLP`."""
    layers = neurons_by_layer(model)
    if not layers:
        raise TypeError(
            f"to_torch takes a Neuron, Layer or MLP of nn's own, got a {type(model).__name__}"
        )
    try:
        import torch
        import torch.fx
    except ImportError as error:
        raise ImportError("to_torch needs PyTorch: pip install torch") from error

    known = {
        "relu": torch.nn.ReLU,
        "tanh": torch.nn.Tanh,
        "sigmoid": torch.nn.Sigmoid,
        "sign": lambda: torch.fx.symbolic_trace(lambda x: x.sign()),  # PyTorch has no such module
    }
    modules = []
    for n, neurons in enumerate(layers):
        activation, *others = {neuron.activation for neuron in neurons}
        if others or not isinstance(activation, str) or activation not in ACTIVATIONS:
            raise ValueError(
                f"to_torch needs one named activation for each layer, unlike layer {n}"
            )
        # Its own initial weights would be drawn from the user's random generator.
        sizes = len(neurons[0].w), len(neurons)
        linear = torch.nn.utils.skip_init(torch.nn.Linear, *sizes, dtype=torch.float64)
        linear.weight.data = linear.weight.new_tensor(
            [[w.data for w in each.w] for each in neurons]
        )
        linear.bias.data = linear.bias.new_tensor([each.b.data for each in neurons])
        modules += [linear] if activation == "linear" else [linear, known[activation]()]
    return torch.nn.Sequential(*modules)
