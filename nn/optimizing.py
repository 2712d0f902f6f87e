"""Optimizers, with PyTorch's argument names and update rules.

A rule is a pure function from weights, gradients and state to new weights and state. On arrays it
moves all the parameters at once, for `step()` and `fit`. On `Value`s it gives the graph of one
weight's step, which `fit` can compile.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.engine import Value
from autograd.parameters import as_parameters

Array = NDArray[np.float64]


class Optimizer:
    """The base of every optimizer. For one of your own, define `step()`; `fit` will call it.

    >>> from autograd import sign
    >>> class SignDescent(Optimizer):
    ...     def step(self):
    ...         for p in self.params:
    ...             p.data -= self.lr * sign(p.grad)
    >>> w = Value(1.0)
    >>> (w * w).backward()
    >>> SignDescent([w], lr=0.25).step()
    >>> w.data
    0.75
    """

    _state: Any = None  # replaced, never changed, so that `fit` can go back a step

    def __init__(self, params: Iterable[Value], lr: float = 1e-3, weight_decay: float = 0) -> None:
        self.params = as_parameters(params)
        if not self.params:
            raise ValueError("an optimizer needs parameters, such as model.parameters()")
        self.lr = _within("lr", lr)
        self.weight_decay = _within("weight_decay", weight_decay)

    def step(self) -> None:
        """Move each parameter by its `.grad`."""
        self._check_state()
        w = np.array([p.data for p in self.params], dtype=float)
        g = np.array([p.grad for p in self.params], dtype=float)
        with np.errstate(all="ignore"):
            for p, data in zip(self.params, self._update(w, g).tolist()):
                p.data = data

    def zero_grad(self) -> None:
        for p in self.params:
            p.grad = 0.0

    def _check_state(self) -> None:
        """The state has a number for each of the weights that the first step met."""
        for part in parts_of(self._state):
            if is_own(part) and len(part) != len(self.params):
                raise ValueError(
                    f"this optimizer's params have gone from {len(part)} to {len(self.params)} "
                    "since its last step. To train other weights, make a new optimizer"
                )

    def _decay(self, w: Array, g: Array) -> tuple[Array, Array]:
        """Weight decay, as the gradient of an L2 penalty."""
        return w, g + self.weight_decay * w

    def _update(self, w: Array, g: Array) -> Array:
        w, self._state = self._rule(w, g, self._state)
        return w

    def _rule(self, w: Array, g: Array, state: Any) -> tuple[Array, Any]:
        """The new weights and state. The first step gets None for the state."""
        raise NotImplementedError(f"{type(self).__name__} needs a step() that moves its params")


class SGD(Optimizer):
    """Gradient descent, with optional momentum.

    >>> w = Value(1.0)
    >>> optimizer = SGD([w], lr=0.25)
    >>> (w * w).backward()
    >>> optimizer.step()
    >>> w.data
    0.5
    """

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        if nesterov and (not momentum or dampening):
            raise ValueError("nesterov needs a momentum, and no dampening")
        self.momentum = _within("momentum", momentum)
        self.dampening, self.nesterov = _within("dampening", dampening), nesterov

    def _rule(self, w: Array, g: Array, state: Any) -> tuple[Array, Any]:
        if self.weight_decay:
            w, g = self._decay(w, g)
        if self.momentum:
            state = g if state is None else self.momentum * state + (1 - self.dampening) * g
            g = g + self.momentum * state if self.nesterov else state
        return w - self.lr * g, state


class Adam(Optimizer):
    """Steps of about `lr` each: the mean gradient, divided by its root mean square."""

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.betas = tuple(_within("each of betas", beta, below=1) for beta in betas)
        self.eps = _within("eps", eps)

    def _rule(self, w: Array, g: Array, state: Any) -> tuple[Array, Any]:
        if self.weight_decay:
            w, g = self._decay(w, g)
        (beta1, beta2), (t, mean, square) = self.betas, state or (0, 0.0, 0.0)
        t += 1
        mean = beta1 * mean + (1 - beta1) * g
        square = beta2 * square + (1 - beta2) * g * g
        # Both averages start from 0. Dividing by 1 − βᵗ takes that bias out.
        size = np.sqrt(square / (1 - beta2**t)) + self.eps
        return w - self.lr / (1 - beta1**t) * mean / size, (t, mean, square)


class AdamW(Adam):
    """Adam whose weight decay shrinks the weights directly, and not through the gradient."""

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def _decay(self, w: Array, g: Array) -> tuple[Array, Array]:
        return w * (1 - self.lr * self.weight_decay), g


def parts_of(state: Any) -> list[Any]:
    return list(state) if isinstance(state, tuple) else [] if state is None else [state]


def is_own(part: Any) -> bool:
    """An array has a number for each weight. A plain number is shared by them all."""
    return isinstance(part, np.ndarray)


def _within(name: str, number: float, below: float = math.inf) -> float:
    if not 0 <= number < below:
        raise ValueError(f"{name} must be at least 0 and below {below}, got {number}")
    return float(number)
