"""What the tests of the page share."""

import json
import re
from pathlib import Path

from autograd import Value, view
from autograd.cli.formula.reader import read_formula

# What the release left in a browser. `released/record_browser.py` made it.
IN_THE_BROWSER = json.loads((Path(__file__).parent / "released/7f5b970/browser.json").read_bytes())


def press(page, name, times=1):
    for _ in range(times):
        page.get_by_role("button", name=name, exact=True).click()


def card(page, name):
    """`name` is as it is typeset: `w·x` for `w * x`."""
    return (
        page.locator("#graph").get_by_role("button", name=re.compile(f"^{re.escape(name)}: ")).first
    )


def numbers(page, name):
    return [card(page, name).locator(part).text_content() for part in (".value", ".grad")]


def as_python(side):
    """The text of one side of an equation, in which a power of ten has lost its raised place."""
    plain = side.lstrip("+=").replace("−", "-")
    return re.sub(r"×10(?=-\d)", "e", plain).replace("×", "*")


def two_paths():
    """Positions: 1 to 3 forward, 4 the seed, then z → y, y → h, y → x, h → w, h → x."""
    w, x = Value(-3.0), Value(2.0)
    h = w * x
    y = h + x
    z = y / 4
    return z


def page_of(formula, values):
    return view(read_formula(formula, [values]).root)


def field(page, name):
    return page.get_by_role("spinbutton", name=name, exact=True)


def retype(page, name, text):
    field(page, name).press("ControlOrMeta+a")
    page.keyboard.type(text)
