"""What the page costs: making it, its size, and a step and an edit in Chromium."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from common import duration, moons, moons_loss, seconds, table
from playwright.sync_api import sync_playwright

from autograd import Value, array, tanh, view
from nn import MLP, cross_entropy

# Each press is timed up to the end of the layout that it causes.
SLOWEST_STEP = """() => Math.max(...[0.05, 0.3, 0.6, 0.99].flatMap((share) => {
  const scrubber = document.getElementById("scrubber");
  scrubber.value = scrubber.max * share;
  scrubber.dispatchEvent(new Event("input"));
  return Array.from({ length: 25 }, () => {
    const start = performance.now();
    document.getElementById("next").click();
    document.body.getBoundingClientRect();
    return (performance.now() - start) / 1000;
  });
}))"""

# Each edit is timed likewise. The backward pass is finished, so that every number is on show.
EDITS = """() => {
  document.getElementById("last").click();
  if (location.hash.includes("at=")) {  // in a network, a weight gets its field once it is chosen
    document.querySelector(".weight").dispatchEvent(new MouseEvent("click"));
    document.getElementById("close-why").click();
  }
  document.querySelector(".leaf .grid")?.dispatchEvent(new MouseEvent("click"));
  const field = document.querySelector("#fields input.number");
  return Array.from({ length: 100 }, (_, n) => {
    const start = performance.now();
    field.value = (n - 50) / 40;
    field.dispatchEvent(new Event("input"));
    document.body.getBoundingClientRect();
    return (performance.now() - start) / 1000;
  });
}"""


def recurrence(steps):
    w, b, h = Value(0.9), Value(0.1), Value(0.5)
    for _ in range(steps):
        h = tanh(w * h + b)
    return h


def layer():
    rng = np.random.default_rng(0)
    X, W = array(rng.normal(size=(32, 64))), array(rng.normal(size=(64, 10)))
    return cross_entropy(X @ W, rng.integers(10, size=32))


def main():
    w1, x1, w2, x2, b = map(Value, [-3, 2, 1, 0.5, 6.38])
    model = MLP(2, [16, 16, 1], seed=0)
    roots = {
        "ten nodes (target: 150 KB)": lambda: tanh(w1 * x1 + w2 * x2 + b),
        "200 nodes (an edit in 16 ms)": lambda: recurrence(66),
        "two moons (1.5 s, 1.5 MB, 50 ms, 100 ms)": lambda: moons_loss(model, *moons()),
        "two moons, 1,000 samples": lambda: moons_loss(model, *moons(1000)),
        "32×64 by 64×10 with softmax (3 s, 1 MB)": layer,
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, build in roots.items():
            root = build()
            file = Path(folder, "page.html")
            took = seconds(lambda root=root, file=file: view(root).save(file), repeats=1)
            page = browser.new_page()
            page.goto(file.as_uri())
            size, step = f"{file.stat().st_size / 1000:,.0f} KB", page.evaluate(SLOWEST_STEP)
            edits = sorted(page.evaluate(EDITS))
            rows.append([name, duration(took), size, *map(duration, (step, edits[50], edits[-1]))])
    times = ["slowest of 100 steps", "middle of 100 edits", "slowest edit"]
    table(["graph", "making the page", "size", *times], rows)


if __name__ == "__main__":
    main()
