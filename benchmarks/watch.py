"""What watching costs: a run with `watch` and its findings, over the same run without."""

import contextlib
import random
import shutil
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from common import duration, in_fresh_process, moons, moons_loss, table

import autograd
import nn

# One step back for each frame that the browser paints.
SCRUB = """async () => {
  const start = performance.now(), frames = 49;
  for (let n = 0; n < frames; n++) {
    const key = new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true });
    document.body.dispatchEvent(key);
    await new Promise(requestAnimationFrame);
  }
  return frames / ((performance.now() - start) / 1000);
}"""


def by_hand(MLP, samples):
    model, (X, y) = MLP(2, [16, 16, 1]), moons(samples)
    for step in range(50):
        loss = moons_loss(model, X, y)
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= (0.2 - 0.003 * step) * p.grad


def on_micrograd():
    import micrograd.nn

    by_hand(micrograd.nn.MLP, 20)


def on_ours():
    by_hand(nn.MLP, 100)


def by_fit(epochs=6000):
    model = nn.MLP(2, [16, 16, 1], seed=0)
    nn.fit(model, *moons(), loss=nn.hinge, epochs=epochs, penalty=lambda w: 1e-4 * nn.l2(w))


def by_a_longer_fit():
    by_fit(30_000)


def tiny(steps):
    w = autograd.Value(3.0)
    for step in range(steps):
        loss = (w * 2 - 1 - step % 2) ** 2
        w.grad = 0.0
        loss.backward()
        w.data -= 0.01 * w.grad


def measure(work, watched):
    """The modules are loaded first, as they are for the second run in a notebook."""
    random.seed(0)
    watch, _ = autograd.watch, nn.fit
    start = time.perf_counter()
    with watch() if watched == "watched" else contextlib.nullcontext() as run:
        globals()[work]()
    assert run is None or not any(each.severity == "problem" for each in run.findings)
    print(time.perf_counter() - start)


def main():
    rows = []
    for work, name in [
        ("on_micrograd", "50 steps on micrograd, 20 samples"),
        ("on_ours", "50 steps on stepgrad, 100 samples"),
        ("by_fit", "`fit`, 6,000 epochs"),
        ("by_a_longer_fit", "`fit`, 30,000 epochs"),
    ]:
        times = [
            [in_fresh_process(__file__, work, way) for way in ("plain", "watched")]
            for _ in range(3)
        ]
        plain, watched = (min(column) for column in zip(*times))
        target = "none, below a second" if work.endswith("fit") and plain < 1 else "1.5×"
        rows.append([name, duration(plain), duration(watched), f"{watched / plain:.2f}×", target])
    table(["two moons", "plain", "watched", "ratio", "target"], rows)

    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "run.html")
        for steps in (1_000, 100_000):
            tracemalloc.start()
            with autograd.watch() as run:
                tiny(steps)
            held = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
            print(
                f"\n{steps:,} steps hold {held / 1e6:.1f} MB; the page is "
                f"{run.save(file).stat().st_size / 1000:.0f} KB"
            )
        with autograd.watch() as run:
            on_ours()
        start = time.perf_counter()
        run.save(file)
        print(
            f"\nThe two-moons page: {duration(time.perf_counter() - start)}, "
            f"{file.stat().st_size / 1000:.0f} KB"
        )
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(file.as_uri())
        print(f"Scrubbing it: {page.evaluate(SCRUB):.0f} frames a second (target: 30)")


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
