"""Neural networks built from `Value`s. Backpropagation comes from the graph, not from here."""

from nn.losses import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cross_entropy,
    hinge,
    mse,
    softmax,
)
from nn.module import Module
from nn.network import MLP, Layer, Neuron
from nn.penalties import l1, l2, weight_elimination

__all__ = [
    "MLP",
    "Layer",
    "Module",
    "Neuron",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "hinge",
    "l1",
    "l2",
    "mse",
    "softmax",
    "weight_elimination",
]
