"""Neural networks built from `Value`s. Backpropagation comes from the graph, not from here."""

import importlib
from typing import TYPE_CHECKING

from nn.losses import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cross_entropy,
    hinge,
    mse,
    softmax,
)
from nn.module import Module
from nn.network import MLP, Embedding, Layer, Neuron
from nn.penalties import l1, l2, weight_elimination

# These load on first use, so that a model and its backward() need only the standard library.
_LAZY = {
    "Adam": "nn.optimizing",
    "AdamW": "nn.optimizing",
    "Optimizer": "nn.optimizing",
    "SGD": "nn.optimizing",
    "deltas": "nn.textbook",
    "fit": "nn.training",
    "load": "nn.storage",
    "plot_boundary": "nn.plots",
    "plot_gradients": "nn.plots",
    "plot_history": "nn.plots",
    "predict": "nn.training",
    "save": "nn.storage",
    "to_torch": "nn.export",
}

if TYPE_CHECKING:
    from nn.export import to_torch
    from nn.optimizing import SGD, Adam, AdamW, Optimizer
    from nn.plots import plot_boundary, plot_gradients, plot_history
    from nn.storage import load, save
    from nn.textbook import deltas
    from nn.training import fit, predict
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'nn' has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "AdamW",
    "Embedding",
    "Layer",
    "Module",
    "Neuron",
    "Optimizer",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "deltas",
    "fit",
    "hinge",
    "l1",
    "l2",
    "load",
    "mse",
    "plot_boundary",
    "plot_gradients",
    "plot_history",
    "predict",
    "save",
    "softmax",
    "to_torch",
    "weight_elimination",
]
