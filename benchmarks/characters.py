"""Lesson 12's transformer beside PyTorch and our eager engine, and its bigram model.

A step is Adam on 16 lines of 20 letters. Each engine runs in a fresh process, in float64 on one
core.
"""

import ast
import json
import math
import random
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from common import duration, in_fresh_process, per_epoch, seconds, table

import nn
from autograd import total

LESSON = Path(__file__).parents[1] / "demos" / "12_characters.py"
BATCH = 16


def lesson():
    """Its text and its classes, without its training."""
    wanted, names = {"COLOURS", "ANIMALS", "lines", "LETTERS", "LENGTH", "codes", "SIZE"}, {}
    for statement in ast.parse(LESSON.read_text(encoding="utf-8")).body:
        assigns = isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) in wanted
        if assigns or isinstance(
            statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
        ):
            exec(compile(ast.Module([statement], []), LESSON, "exec"), names)
    return SimpleNamespace(**names)


def eager_loss(model, X, y):
    return total([nn.cross_entropy(model(x), t) for x, t in zip(X.tolist(), y.tolist())]) / len(X)


def eagerly(model, X, y):
    optimizer = nn.Adam(model.parameters(), lr=0.01)

    def step():
        optimizer.zero_grad()
        eager_loss(model, X, y).backward()
        optimizer.step()

    return step


def with_torch(model, X, y):
    import torch

    def rows(embedding):
        return torch.tensor([[w.data for w in row] for row in embedding.rows], dtype=torch.float64)

    letters, places = (torch.nn.Parameter(rows(each)) for each in (model.letters, model.places))
    parts = model.query, model.key, model.value, model.think, model.head
    query, key, value, think, head = layers = torch.nn.ModuleList(map(nn.to_torch, parts))
    optimizer = torch.optim.Adam([letters, places, *layers.parameters()], lr=0.01, fused=True)
    inputs, targets = torch.tensor(X), torch.tensor(y).ravel()

    def loss():
        h = torch.nn.functional.embedding(inputs, letters) + places
        attend = torch.nn.functional.scaled_dot_product_attention
        h = h + attend(query(h), key(h), value(h), is_causal=True)
        return torch.nn.functional.cross_entropy(head(h + think(h)).flatten(0, 1), targets)

    assert math.isclose(loss().item(), eager_loss(model, X, y).data), "it is another model"

    def train(steps):
        for _ in range(steps):
            optimizer.zero_grad()
            loss().backward()
            optimizer.step()

    return train


def measure(engine):
    """A step's time, and the time that the first call takes beyond its steps."""
    it = lesson()
    if engine in ("take", "one-hot"):
        X, y, count = it.codes[:, :-1].ravel(), it.codes[:, 1:].ravel(), len(it.LETTERS)
        model = nn.Embedding(count, count)
        if engine == "one-hot":
            model, X = nn.Layer(count, count, activation="linear"), np.eye(count)[X]
        fit = nn.fit
        return seconds(lambda: fit(model, X, y, loss=nn.cross_entropy), 1)
    model, X, y = it.Transformer(random.Random(0)), it.codes[:BATCH, :-1], it.codes[:BATCH, 1:]
    if engine == "eager":
        return seconds(eagerly(model, X, y), 3), None
    if engine == "torch":
        return per_epoch(with_torch(model, X, y))[0], None
    return per_epoch(lambda n: nn.fit(model, X, y, loss=nn.cross_entropy, epochs=n, backend=engine))


def main():
    names = {"native": "native", "numpy": "NumPy", "torch": "PyTorch", "eager": "eager"}
    times = {name: in_fresh_process(__file__, engine) for engine, name in names.items()}
    rows = [
        [
            name,
            duration(step),
            f"{times['PyTorch'][0] / step:.2g}",
            duration(first) if first else "",
        ]
        for name, (step, first) in times.items()
    ]
    table(["engine", "a step", "speed over PyTorch's", "first call"], rows)
    take, one_hot = (duration(in_fresh_process(__file__, each)) for each in ("take", "one-hot"))
    print(
        f"\nA bigram model's whole fit takes {take} by look-up, and {one_hot} by one-hot columns."
    )


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1]))) if sys.argv[1:] else main()
