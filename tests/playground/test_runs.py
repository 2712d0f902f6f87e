"""Notebooks and long runs, in a browser."""

import json
import re

import pytest
from playwright.sync_api import expect
from site_visits import OWN, OWN_CLASS, Host, drop, fetched, press_run, run, shown, type_
from sklearn.datasets import make_moons

LOOP = """
w = Value(3.0)
for step in range(STEPS):
    loss = w * w
    w.grad = 0
    loss.backward()
    w.data -= 1e-4 * w.grad
"""
ENDLESS = OWN_CLASS + LOOP.replace("STEPS", "10**9")


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": each} for each in sources]})


def start(page, text):
    page.check("#mode-program")
    type_(page, text)
    page.click("#run")


def test_a_notebook_gets_its_data_its_bar_its_drawing_and_its_page(visit):
    page = visit()
    cells = [
        "import torch, numpy as np, matplotlib.pyplot as plt\nfrom tqdm.notebook import trange",
        "from sklearn.datasets import make_moons\nnp.random.seed(1337)",
        "X, y = make_moons(100, noise=0.1)\nplt.scatter(*X.T)\nprint(f'{X[0, 0]:.12f}')",
        OWN_CLASS + LOOP.replace("range(STEPS)", "trange(30)") + "    print('step', step)",
        "from graphviz import Digraph\ndot = Digraph()\ndot.edge('<script>', 'b')\ndot",
        "dot.edge('b', 'c', shape='}\\n')\ndot.body.append('->')\ndot",
    ]
    drop(page, "mine.ipynb", notebook(*cells))
    expect(page.locator("#status")).to_have_text("Opened mine.ipynb.")
    press_run(page)
    expect(shown(page).locator("#moment")).to_contain_text("step 30")
    output = page.text_content("#output")
    assert f"{make_moons(100, noise=0.1, random_state=1337)[0][0, 0]:.12f}" in output
    assert re.findall(r"\d+/30", output) == ["30/30"] and "Warning" not in output
    assert len(re.findall(r"(?m)^step \d+$", output)) == 30

    page.locator("#drawings button").nth(2).click()
    expect(page.locator("#drawing")).to_contain_text("syntax error")
    page.locator("#drawings button:has(img)").click()
    assert page.locator("#drawing img").evaluate("img => img.decode().then(() => img.width)") > 50
    page.get_by_role("button", name="stepgrad's page").click()
    expect(page.locator("#drawing")).to_be_hidden()


def test_a_long_run_shows_its_curve_and_stop_gives_its_page_with_the_editor_hidden(visit):
    page = visit()
    start(page, ENDLESS.replace("    w.grad = 0\n", ""))
    page.click("#widen")
    expect(page.locator("#curve")).to_contain_text(re.compile(r"So far: step [\d,]{3,}"))
    page.click("#stop")
    expect(page.locator("#status")).to_have_text("Stopped. This is the run so far.")
    expect(page.locator("#status")).to_be_visible()
    expect(shown(page).locator("#moment")).to_be_visible()
    expect(page.locator("#notes")).to_contain_text("accumulated")


def test_a_program_that_ignores_stop_is_ended_by_a_second_press_and_keeps_its_curve(visit):
    page = visit()
    deaf = "while True:\n    try:\n        while True: pass\n    except BaseException: print('no')"
    start(page, f"{OWN_CLASS}{LOOP.replace('STEPS', '30')}{deaf}")
    expect(page.locator("#curve")).to_contain_text("step 30")
    page.click("#stop")
    expect(page.locator("#output")).to_contain_text("no")
    page.get_by_role("button", name="Stop now").click()
    expect(page.locator("#run")).to_be_visible()
    expect(page.locator("#curve")).to_be_visible()


def test_garbage_in_cycles_does_not_add_up(visit):
    """Python's collector is made to fall behind at once, and then 2 GB of garbage is made."""
    page = visit()
    churn = """
import gc; gc.set_threshold(0)
for _ in range(100):
    graph = [[bytes(1000)] for _ in range(20_000)]
    for node in graph: node.append(node)
print("level")
"""
    run(page, churn)
    assert page.text_content("#output") == "level\n"


def test_a_run_that_fills_the_memory_says_so_and_gets_its_page(visit):
    page = visit()
    leak = "    kept.append([bytes(1000) for _ in range(2000)])"
    run(page, f"kept = []\n{ENDLESS}{leak}")
    expect(page.locator("#notes")).to_contain_text("It ran out of memory")
    expect(shown(page).locator("#moment")).to_be_visible()


def test_a_loaded_page_needs_its_server_no_more(visit):
    page = visit()
    expect(page.locator("body")).to_have_attribute("data-loaded", "yes")
    assert not fetched("ipython")
    run(page, "# %%\nimport csv\nprint(1)")
    Host.is_gone = True
    run(page, f"# %%\nimport csv\n{OWN}")
    expect(shown(page).locator("#moment")).to_contain_text("step 20")
    run(page, "import numpy")
    expect(page.locator("#notes")).to_contain_text("numpy could not be fetched")
    page.check("#mode-formula")
    type_(page, "权 * 3 * 37")
    expect(shown(page).locator("#graph")).to_contain_text("222")
    Host.is_gone = False
    run(page, "import numpy\nprint(numpy.ones(2), 'é'.encode('cp850'))")
    expect(page.locator("#output")).to_have_text(r"[1. 1.] b'\x82'")


@pytest.mark.parametrize("mode", ["program", "check"])
def test_a_line_link_follows_its_line(visit, mode):
    page = visit()
    run(page, "class Value:\n    x = 1\n    def __add__(a, b)\n        pass", mode)
    expect(page.locator(".cm-lintRange-error")).to_have_text("def __add__(a, b)")
    page.click(".cm-content")
    page.keyboard.press("ControlOrMeta+Home")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    line = page.locator(".cm-line").all_text_contents().index("    def __add__(a, b)")
    page.get_by_role("button", name=f"Line {line + 1}").click()
    page.keyboard.insert_text(":")
    expect(page.locator(".cm-line").nth(line)).to_have_text("def __add__(a, b):")
