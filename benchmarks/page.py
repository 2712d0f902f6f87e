"""What the page costs: making it, its size, and a step in Chromium."""

import shutil
import tempfile
import time
from pathlib import Path

from common import duration, moons, moons_loss, table
from playwright.sync_api import sync_playwright

from autograd import Value, tanh, view
from nn import MLP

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


def main():
    w1, x1, w2, x2, b = map(Value, [-3, 2, 1, 0.5, 6.38])
    roots = {
        "ten nodes (target: 150 KB)": tanh(w1 * x1 + w2 * x2 + b),
        "two moons (10 s, 10 MB, 50 ms)": moons_loss(MLP(2, [16, 16, 1], seed=0), *moons()),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, root in roots.items():
            start = time.perf_counter()
            file = view(root).save(Path(folder, "page.html"))
            took = time.perf_counter() - start
            page = browser.new_page()
            page.goto(file.as_uri())
            size, step = f"{file.stat().st_size / 1000:,.0f} KB", page.evaluate(SLOWEST_STEP)
            rows.append([name, duration(took), size, duration(step)])
    table(["graph", "making the page", "size", "slowest of 100 steps"], rows)


if __name__ == "__main__":
    main()
