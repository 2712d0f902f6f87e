"""Serving the built playground from a sub-path, and using it as a visitor does."""

import http.server
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

PLAYGROUND = Path(__file__).parents[1] / "playground"
FOLDER = "/a%20course/week1/"
OWN = (PLAYGROUND / "examples/own_engine.py").read_text(encoding="utf-8")
OWN_CLASS = OWN.partition("class Neuron")[0]
PATIENCE = 60_000
not_in_firefox = pytest.mark.skipif(
    os.environ.get("STEPGRAD_BROWSER") == "firefox",
    reason="in a released Firefox, Playwright can neither see a download nor choose dark colours",
)


class Host(http.server.SimpleHTTPRequestHandler):
    asked, missing, is_gone = [], set(), False

    def translate_path(self, path):
        self.asked.append(path)
        lost = path.rpartition("/")[2] in self.missing or not path.startswith(FOLDER)
        return super().translate_path(
            "/nothing" if lost or self.is_gone else path[len(FOLDER) - 1 :]
        )

    def log_message(self, *_):
        pass


def shown(page):
    """The result, once it has taken the place of the one before."""
    expect(page.locator("iframe")).to_have_count(1)
    return page.frame_locator("iframe:not(.coming)")


def type_(page, text):
    page.click(".cm-content")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def press_run(page):
    page.click("#run")
    expect(page.locator("#run")).to_be_visible()
    page.evaluate("new Promise(requestAnimationFrame)")  # output is drawn once a frame


def run(page, text, mode="program"):
    page.check(f"#mode-{mode}")
    type_(page, text)
    press_run(page)


def drop(page, name, text, then=""):
    script = f"""([name, text]) => {{
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        const drop = new DragEvent("drop", {{ dataTransfer, bubbles: true, cancelable: true }});
        document.querySelector(".cm-content").dispatchEvent(drop);
        {then}
    }}"""
    page.evaluate(script, [name, text])


def choose(page, title):
    page.click("#examples")
    page.get_by_role("button", name=title).click()


def fetched(name):
    return any(f"/libraries/{name}-" in path for path in Host.asked)
