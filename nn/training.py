"""`fit` and `predict`."""

from __future__ import annotations

import contextlib
import math
import numbers
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

from autograd.compiler.eager import Eager
from autograd.compiler.fallback import compile_or_not
from autograd.compiler.runner import WITHOUT_NATIVE, allowed_by
from autograd.compiler.tables import Array, BadRow, as_array, side_by_side
from autograd.compiler.trace.guard import refuse_while_tracing
from autograd.engine import Value
from autograd.origin import user_instruction, warn
from autograd.support.collecting import with_fewer_full_collections
from autograd.support.frames import Titles, in_order_of, titles_from_now_on, titles_of
from autograd.support.watched import current_watchers, untraced
from nn.descent import Descent
from nn.losses import mse
from nn.module import Module, named_parts
from nn.objective import Objective
from nn.optimizing import SGD, Adam, AdamW, Optimizer, require_trains
from nn.progress import Progress
from nn.untrained import require_all_trainable


@dataclass(frozen=True, repr=False)
class History:
    """One entry an epoch.

    `loss` is the mean over the epoch's batches, each before its step, with the penalty.
    `validation_loss` is measured after the epoch, without the penalty.
    `backend` is what ran the last step: "python", "numpy", "native" or "eager".
    """

    backend: ClassVar[str] = ""  # no field: histories with the same losses are equal

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    def __repr__(self) -> str:
        lasts = [f", {name} {each[-1]:.4g}" for name, each in asdict(self).items() if each]
        return f"<history of {len(self.loss)} epochs{''.join(lasts)}>"


@untraced()
@np.errstate(all="ignore")
@with_fewer_full_collections()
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
    backend: str | None = None,
) -> History:
    """Minimise the mean of `loss(model(x), target)` plus `penalty(parameters)`.

    By default that is by `Adam(lr=0.01)` on the full batch. With `patience`, it stops after that
    many epochs without a better loss on `validation=(X, y)`, and keeps the best weights.

    After each `every` epochs, `callback(epochs_done, history)` is called with the model's weights
    current. If it returns true, training stops.

    `backend` forces "python", "numpy" or "native". By default it is the quickest for the work.

    >>> from nn import MLP
    >>> model = MLP(1, [1], seed=0)
    >>> history = fit(model, [[0], [1], [2]], [1, 3, 5], epochs=2000)
    >>> predict(model, [[10]]).round(2)
    array([21.])
    """
    _check_model(model)
    _check_functions(loss, penalty, callback)
    _check_settings(epochs, batch_size, validation, patience, every)
    parameters = model.parameters()
    optimizer = optimizer or Adam(parameters, lr=0.01)
    require_trains(optimizer, parameters)
    backends = _backends_for(optimizer, backend)
    columns = titles_from_now_on(X, columns_of(model, X))
    targets = titles_from_now_on(y, getattr(model, "_target_columns", None))
    X, y = in_order_of(X, columns, "X"), in_order_of(y, targets, "y")
    objective = Objective(model, X, y, loss, penalty, optimizer.params, backends)
    require_all_trainable(model, {*optimizer.params, *parameters}, objective.nodes_read)
    if columns or targets:
        model._columns, model._target_columns = columns, targets
    history = History()
    descent = Descent(objective, optimizer, batch_size, seed, history.loss)
    held_out = None
    if validation is not None:
        quiet = isinstance(objective.runner, Eager)
        held_X = in_order_of(validation[0], columns, "validation X")
        held_y = in_order_of(validation[1], targets, "validation y")
        held_out = Objective(
            model, held_X, held_y, loss, None, optimizer.params, backends, "validation ", quiet
        )

    if descent.own_step or callback:
        for each in filter(None, (objective, held_out)):
            each.follow()

    bar = Progress(epochs, progress)
    grads = [(parameter, parameter.grad) for parameter in (*parameters, *optimizer.params)]
    try:
        with _watched(descent, parameters):
            _train(descent, held_out, history, bar, epochs, patience, callback, every)
    finally:  # after Ctrl-C too
        for parameter, grad in grads:  # an eager run adds to those of frozen parameters
            parameter.grad = grad
        descent.hand_back()
        bar.close(history.loss)
    vars(history)["backend"] = descent.backend
    return history


def _train(
    descent: Descent,
    held_out: Objective | None,
    history: History,
    bar: Progress,
    epochs: int,
    patience: int | None,
    callback: Callable[[int, History], object] | None,
    every: int,
) -> None:
    """Run the epochs, with a pause wherever the validation loss or the callback is due."""
    best_loss, best_epoch, best_weights = math.inf, 1, descent.weights
    may_stop = callback or patience is not None
    while (done := len(history.loss)) < epochs:
        most = min(epochs - done, every - done % every) if callback else epochs - done
        descent.run(1 if held_out else most, certain=1 if may_stop else most)
        bar.update(history.loss)
        done = len(history.loss)
        if held_out:
            history.validation_loss.append(loss := descent.measure(held_out))
            if loss < best_loss:
                best_loss, best_epoch, best_weights = loss, done, descent.weights
            elif patience is not None and done - best_epoch >= patience:
                break
        if callback and done % every == 0:
            vars(history)["backend"] = descent.backend
            descent.hand_back()
            try:
                if callback(done, history):
                    break
            finally:
                descent.take_over(held_out)
    if patience is not None and best_loss < math.inf:
        descent.weights = best_weights
    elif epochs:
        descent.confirm()


def columns_of(model: Module, X: Any) -> Titles:
    """The titles that the model was trained on, if it was trained on a frame."""
    if (own := getattr(model, "_columns", None)) or not (titles := titles_of(X)):
        return own
    # What the model does with a sample before an inner module gets it is not known.
    for name, part in named_parts(model) if isinstance(model, Module) else ():
        inner = getattr(part, "_columns", None)
        if inner and inner != titles and sorted(inner) == sorted(titles):
            raise ValueError(
                f"the model's part {name} was trained on X's columns in another order. Pass "
                f"X[{inner!r:.200}], or to take them as they come, X.to_numpy()"
            )
    return None


def _watched(descent: Descent, parameters: list[Value]) -> contextlib.AbstractContextManager[Any]:
    if not (watchers := current_watchers.get()):
        return contextlib.nullcontext()
    from nn.watching import Report  # which loads all of the analysis

    descent.watched = report = Report(watchers, descent, parameters, user_instruction(1))
    return contextlib.closing(report)


def _backends_for(optimizer: Optimizer, backend: str | None) -> tuple[str, ...]:
    """Machine code needs the optimizer's rule, and a subclass may have changed that in any way."""
    is_ours = type(optimizer) in (SGD, Adam, AdamW) and not {"step", "_update"} & {*vars(optimizer)}
    allowed = allowed_by(backend)
    if is_ours or "native" not in allowed:
        return allowed
    if backend:
        warn(f"{type(optimizer).__name__} runs in Python, so the native back end is not used")
    return WITHOUT_NATIVE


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


@np.errstate(all="ignore")
def predict(model: Module, X: Any, *, backend: str | None = None) -> Array:
    """The model's outputs for each row of `X`: shape (n,) for one, else (n, *their shape)."""
    _check_model(model)
    refuse_while_tracing("predict")
    X = in_order_of(X, columns_of(model, X), "X")
    table, shapes = side_by_side({"X": as_array(X, "X", finite=True)})
    try:
        runner = compile_or_not(Eager(model, [], shapes), table, allowed_by(backend))  # type: ignore[arg-type]
        outputs = runner.outputs(table, runner.weights())
    except BadRow as bad:
        raise bad.located({"X": X}, shapes) from bad.__cause__
    except (TypeError, ValueError) as error:
        if shapes == ((),):
            error.add_note("Each number in X is a sample here. For one sample, write [X].")
        raise
    return outputs[:, 0] if runner.shape in ((), (1,)) else outputs.reshape(-1, *runner.shape)
