"""`fit` and `predict`. The weights stay in one flat array for the whole run."""

from __future__ import annotations

import math
import numbers
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd.compiler.eager import Eager
from autograd.compiler.fallback import compile_or_not
from autograd.compiler.tables import Array, as_array, side_by_side, titles_of, warn_if_reordered
from autograd.engine import Value
from autograd.watched import current_watcher
from nn.last_gradients import note_last_gradients
from nn.losses import mse
from nn.module import Module, named_parts
from nn.objective import Objective
from nn.optimizing import Adam, Optimizer
from nn.progress import Progress
from nn.untrained import warn_of_untrained

if TYPE_CHECKING:
    from nn.watching import Report


@dataclass(frozen=True, repr=False)
class History:
    """One entry an epoch.

    `loss` is the mean over the epoch's batches, each before its step, with the penalty.
    `validation_loss` is measured after the epoch, without the penalty.
    """

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    def __repr__(self) -> str:
        lasts = [f", {name} {each[-1]:.4g}" for name, each in vars(self).items() if each]
        return f"<history of {len(self.loss)} epochs{''.join(lasts)}>"


@np.errstate(all="ignore")
def fit(
    model: Module,
    X: Any,
    y: Any,
    *,
    loss: Callable[[Any, Any], Any] = mse,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int | None = None,
    penalty: Callable[[list[Value]], Any] | None = None,
    validation: tuple[Any, Any] | None = None,
    patience: int | None = None,
    seed: int | None = None,
    progress: bool | None = None,
    callback: Callable[[int, History], object] | None = None,
    every: int = 1,
) -> History:
    """Minimise the mean of `loss(model(x), target)` plus `penalty(parameters)`.

    By default that is by `Adam(lr=0.01)` on the full batch. With `patience`, it stops after that
    many epochs without a better loss on `validation=(X, y)`, and keeps the best weights.

    After each `every` epochs, `callback(epochs_done, history)` is called with the model's weights
    current. If it returns true, training stops.

    >>> from nn import MLP
    >>> model = MLP(1, [1], seed=0)
    >>> history = fit(model, [[0], [1], [2]], [1, 3, 5], epochs=2000)
    >>> predict(model, [[10]]).round(2)
    array([21.])
    """
    if watcher := current_watcher.get():
        watcher.recorder.lighten()  # its hook would slow the compiler down
    _check_model(model)
    _check_functions(loss, penalty, callback)
    _check_settings(epochs, batch_size, validation, patience, every)
    optimizer = _checked(optimizer or Adam(model.parameters(), lr=0.01), model)
    known = {
        *optimizer.params,
        *(part for _, part in named_parts(model) if isinstance(part, Value)),
    }
    objective = Objective(model, X, y, loss, penalty, optimizer.params)
    warn_of_untrained(model, known, objective.nodes_read)
    if titles := titles_of(X):
        model._columns = titles
    descent = _Descent(objective, optimizer, batch_size, seed)
    held_out = None
    if validation is not None:
        quiet = isinstance(objective.runner, Eager)
        held_out = Objective(model, *validation, loss, None, optimizer.params, "validation ", quiet)

    for each in filter(None, (objective, held_out)) if descent.own_step or callback else ():
        each.follow()

    history, bar = History(), Progress(epochs, progress)
    best = math.inf, 0, descent.weights
    grads = [(parameter, parameter.grad) for parameter in (*model.parameters(), *optimizer.params)]
    report = descent.report = watcher and _report_to(watcher, descent, model)
    try:
        for epoch in range(epochs):
            history.loss.append(descent.epoch(epoch))
            bar.update(history.loss)
            if report:
                report.track.losses.append(history.loss[-1])
            if held_out:
                history.validation_loss.append(descent.measure(held_out, epoch))
                if report:
                    report.track.validation.append(history.validation_loss[-1])
                if history.validation_loss[-1] < best[0]:
                    best = history.validation_loss[-1], epoch, descent.weights
                elif patience is not None and epoch - best[1] >= patience:
                    break
            if callback and (epoch + 1) % every == 0:
                descent.hand_back()
                try:
                    if callback(epoch + 1, history):
                        break
                finally:
                    descent.take_over(held_out)
        if patience is not None and best[0] < math.inf:
            descent.weights = best[2]
        elif epochs:
            descent.confirm(len(history.loss) - 1)
    finally:  # after Ctrl-C too
        for parameter, grad in grads:  # an eager run adds to those of frozen parameters
            parameter.grad = grad
        descent.hand_back()
        if report:
            report.ended(descent.weights)
        bar.close(history.loss)
    return history


def _report_to(watcher: Any, descent: _Descent, model: Module) -> Report:
    from nn.watching import Report  # which loads all of the analysis

    columns = list(dict.fromkeys([*descent.optimizer.params, *model.parameters()]))
    return Report(watcher, descent.objective, columns, descent.size == len(descent.order))


class _Descent:
    def __init__(
        self, objective: Objective, optimizer: Optimizer, batch_size: int | None, seed: int | None
    ) -> None:
        self.objective, self.optimizer = objective, optimizer
        self.order = np.arange(len(objective.table))
        self.size = min(batch_size or len(self.order), len(self.order))
        if seed is None and self.size < len(self.order):
            seed = random.getrandbits(64)
        self.shuffler = np.random.default_rng(seed)
        self.weights, self.frozen = objective.weights, objective.frozen
        # Our own rules work on the flat array. A step() of the user's needs the Values.
        self.own_step = getattr(optimizer.step, "__func__", None) is not Optimizer.step
        self.good = self.weights, optimizer._state
        self.found: Array | None = None  # the latest batch's loss, then its gradient
        self.report: Report | None = None

    def hand_back(self) -> None:
        """Put the weights into the model."""
        for parameter, data in zip(self.optimizer.params, self.weights.tolist()):
            parameter.data = data
        if self.found is not None:
            note_last_gradients(self.optimizer.params, self.found[1:].tolist())

    def take_over(self, held_out: Objective | None) -> None:
        """After the user's code has run, which may have changed anything in the model."""
        for objective in filter(None, (self.objective, held_out)):
            objective.follow()
        self.weights, self.frozen = self.objective.weights, self.objective.frozen

    def epoch(self, number: int) -> float:
        table, size, optimizer = self.objective.table, self.size, self.optimizer
        means, frozen = self.objective.runner.means, len(self.frozen)
        if size < len(table):
            self.order = self.shuffler.permutation(len(table))
            table = table[self.order]
        total, due = 0.0, self.report and self.report.is_due()
        for start in range(0, len(table), size):
            batch, weights = table[start : start + size], self.weights
            found, finite = means(batch, self.everything() if frozen else weights)
            if not finite:
                raise self.failure(number, self.order[start : start + size])
            self.good, self.found = (weights, optimizer._state), found
            if self.own_step:
                self.call_step(found[1:])
                means, frozen = self.objective.runner.means, len(self.frozen)
            else:
                self.weights = optimizer._update(weights, found[1:])
            if due and self.report and not start:
                self.report.first_step(weights, found[1:], self.weights)
            total += found.item(0) * len(batch)
        return total / len(table)

    def call_step(self, gradients: Array) -> None:
        for parameter, gradient in zip(self.optimizer.params, gradients.tolist()):
            parameter.grad = gradient
        self.optimizer.step()
        self.take_over(None)

    def everything(self) -> Array:
        return np.concatenate([self.weights, self.frozen])

    def measure(self, other: Objective, epoch: int) -> float:
        if self.own_step:  # it may have changed any weight
            other.follow()
        weights = np.concatenate([self.weights, other.frozen])
        loss = float(other.runner.outputs(other.table, weights).mean())
        if math.isnan(loss):
            self.confirm(epoch)
            why = other.post_mortem(np.arange(len(other.table)), weights)
            raise FloatingPointError(f"the validation loss is NaN in epoch {epoch + 1}. {why}")
        return loss

    def confirm(self, epoch: int) -> None:
        """Nothing has tried the last step's weights yet."""
        table = self.objective.table
        if not math.isfinite(self.objective.runner.means(table, self.everything())[0][0]):
            raise self.failure(epoch, np.arange(len(table)))

    def failure(self, epoch: int, rows: Any) -> FloatingPointError:
        weights = self.everything()
        self.weights, self.optimizer._state = self.good
        why = self.objective.post_mortem(rows, weights)
        if self.report:
            self.report.broke(rows, weights)
        return FloatingPointError(
            f"the loss or its gradient stopped being finite in epoch {epoch + 1}. "
            f"The model has the last good weights. {why}"
        )


def _check_model(model: object) -> None:
    if not callable(model):
        name = type(model).__name__
        raise TypeError(f"{name} cannot be called. Define its __call__ (PyTorch's forward)")


def _check_functions(loss: object, penalty: object, callback: object) -> None:
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of (epoch, history), got {callback!r:.60}")
    if not callable(loss):
        raise TypeError(
            f"loss must be a function of (output, target), got {loss!r:.60}. Pass the function "
            "itself, as in loss=nn.mse or loss=nn.cross_entropy"
        )
    if penalty and not callable(penalty):
        strength = penalty if isinstance(penalty, float | int) else 0.01
        raise TypeError(
            f"penalty must be a function of the parameters, got {penalty!r:.60}. "
            f"For an L2 penalty, write penalty=lambda w: {strength} * nn.l2(w)"
        )


def _check_settings(
    epochs: int, batch_size: int | None, validation: Any, patience: int | None, every: int
) -> None:
    settings = (
        ("epochs", epochs, 0),
        ("batch_size", batch_size, 1),
        ("patience", patience, 0),
        ("every", every, 1),
    )
    for name, given, least in settings:
        if (given is not None or name in ("epochs", "every")) and not (
            isinstance(given, numbers.Integral) and given >= least
        ):
            raise ValueError(f"{name} must be a whole number from {least} up, got {given!r}")
    if patience is not None and validation is None:
        raise ValueError("patience needs validation=(X, y), to tell when the loss stops improving")
    if validation is not None and not (
        isinstance(validation, tuple | list) and len(validation) == 2
    ):
        raise ValueError(f"validation must be a pair (X, y), got {validation!r:.60}")


def _checked(optimizer: Optimizer, model: Module) -> Optimizer:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(
            f"expected an optimizer such as SGD(model.parameters(), lr=0.1), got {optimizer!r:.60}"
        )
    if set(optimizer.params).isdisjoint(model.parameters()):
        raise ValueError("the optimizer holds none of this model's parameters")
    return optimizer


@np.errstate(all="ignore")
def predict(model: Module, X: Any) -> Array:
    """The model's outputs for each row of `X`: shape (n,) for one output, else (n, outputs)."""
    _check_model(model)
    table, widths = side_by_side({"X": as_array(X, "X", finite=True)})
    warn_if_reordered(X, "X", getattr(model, "_columns", None))
    runner = compile_or_not(Eager(model, [], widths), table)  # type: ignore[arg-type]
    outputs = runner.outputs(table, runner.weights())
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs
