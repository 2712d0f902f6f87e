"""The playground in headless Chromium, from localhost with an empty cache. Build it first."""

import functools
import gzip
import http.server
import shutil
import statistics
import threading
import time
from pathlib import Path

from common import duration, table
from playwright.sync_api import sync_playwright

FOLDER = Path(__file__).parent.parent / "playground"
VISITS = 5
# From a key until the page that it leads to has been drawn and put in the old one's place.
KEYSTROKE = """() => void (window.waited = new Promise((done) => {
    let pressed;
    addEventListener("keydown", () => (pressed = performance.now()), { once: true, capture: true });
    const loaded = () => requestAnimationFrame(() => done(performance.now() - pressed));
    document.querySelector("main").addEventListener("load", loaded, { once: true, capture: true });
}))"""
fetched = set()


class Host(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        fetched.add(self.path.lstrip("/") or "index.html")


def visit(browser, address):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    result = page.frame_locator("iframe:not(.coming)")
    fetched.clear()
    start = time.perf_counter()
    page.goto(address, wait_until="commit")
    result.locator("#graph text").first.wait_for()
    first = time.perf_counter() - start
    page.wait_for_function("document.body.dataset.loaded")
    page.click(".cm-content")
    page.keyboard.press("Control+End")

    def press(key):
        page.evaluate(KEYSTROKE)
        page.keyboard.press(key)
        return page.evaluate("waited") / 1000

    page.keyboard.press("ArrowLeft")
    press("2")  # tanh(n2), with a new variable
    editable = time.perf_counter() - start
    size = sum(len(gzip.compress((FOLDER / "dist" / name).read_bytes())) for name in fetched)
    keys = [press(key) for key in ["Backspace", "2"] * 10]

    page.check("#mode-program")
    start = time.perf_counter()
    page.click("#run")
    result.locator("#moment").wait_for()
    trained = time.perf_counter() - start
    page.close()
    return first, editable, statistics.median(keys), max(keys), trained, size


def main():
    handler = functools.partial(Host, directory=FOLDER / "dist")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        visits = [visit(browser, f"http://127.0.0.1:{server.server_port}/") for _ in range(VISITS)]
    *times, size = map(statistics.median, zip(*visits))
    titles = [
        "the first example on screen",
        "the first edit's graph on screen",
        "a keystroke, until its graph is drawn",
        "the slowest of 20 keystrokes",
        "20 steps of a 3-4-4-1 net on its own engine, and the training page",
    ]
    rows = [[title, duration(each)] for title, each in zip(titles, times)]
    table(["what", "cost"], [*rows, ["fetched by the first edit, gzipped", f"{size / 1e6:.2f} MB"]])


if __name__ == "__main__":
    main()
