"""Putting the page's styles, scripts and data together into one file."""

from __future__ import annotations

import graphlib
import html
import json
import posixpath
import re
import string
from importlib import resources
from typing import Any

from autograd.compiler.backends import javascript
from autograd.display.palette import DARK, LIGHT, Palette
from autograd.display.paper import sheet

_IMPORT = re.compile(r'^import \{[^}]*\} from "([\w./]+)\.js";\n', re.MULTILINE)
_FOR_READERS = re.compile(r"^ *(//.*\n|export )?|/\*\*(.|\n)*?\*/ ?", re.MULTILINE)  # a third of it


def assemble(title: str, data: dict[str, Any], operations: str, paper: str = "") -> str:
    sources = {"core/operations": f"{javascript.float_functions()}\n{operations}"}
    if "runs" not in data:  # then the scripts that draw a run are left out
        sources["training/course"] = "const takeMoment = () => true;"
    if "runs" not in data and not data["network"]:
        sources["network/diagram"] = "const [Diagram, numbersOnDemand] = [];"
    style = colours() + _static("core/page.css")
    if "arrays" in data:
        style += _static("arrays/arrays.css")
    else:
        sources["arrays/view"] = "const makeArrayView = () => null;"
        sources["quiz/entries"] = "const arrayQuestions = () => [];"
    if data.get("quiz"):
        style += _static("quiz/quiz.css") + sheet.style()
    else:
        sources["quiz/quiz"] = "const Quiz = null;"
    text = json.dumps(data, separators=(",", ":"))
    return string.Template(_static("core/page.html")).substitute(
        title=html.escape(title),
        style=style,
        paper=paper,
        data=text.replace("<", "\\u003c"),  # so that no label can close the <script>
        script=_one_module(sources),
    )


def _one_module(sources: dict[str, str]) -> str:
    """`main.js` after all that it imports. A file cannot import another while it is offline.

    They then share one scope, so no two may use one name at their top level. All but `opening.js`
    are inside a function, which that runs again whenever the page turns to another shape.
    """
    needs: dict[str, list[str]] = {}
    wanted = ["core/main"]
    for name in wanted:
        if name not in needs:
            imported = _IMPORT.findall(sources.get(name) or _static(f"{name}.js"))
            needs[name] = [posixpath.normpath(f"{name}/../{each}") for each in imported]
            wanted += needs[name]
    order = graphlib.TopologicalSorter(needs).static_order()
    texts = {name: _IMPORT.sub("", sources.get(name) or _static(f"{name}.js")) for name in order}
    opening, rest = texts.pop("core/opening"), "\n".join(texts.values())
    return _FOR_READERS.sub("", f"{opening}\nrunPage(() => {{\n{rest}\n}});")


def colours() -> str:
    """The palettes as CSS variables."""

    def variables(palette: Palette) -> str:
        return " ".join(f"--{name}: {colour};" for name, colour in palette._asdict().items())

    return (
        f":root {{ color-scheme: light dark; {variables(LIGHT)} }}\n"
        f"@media screen and (prefers-color-scheme: dark) {{ :root {{ {variables(DARK)} }} }}\n"
    )


def _static(name: str) -> str:
    return resources.files(__package__).joinpath("static", name).read_text(encoding="utf-8")
