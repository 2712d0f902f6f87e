"""`view`: one HTML file that plays a graph's forward and backward pass.

Python describes the graph's shape and layout (`content.py`, `geometry.py`). The scripts in `static`
work out its numbers, with operations that are generated from the table.
"""

from __future__ import annotations

import base64
import functools
import html
import os
import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Any

from autograd.analysis.folding import fold
from autograd.analysis.formatting import count, printable
from autograd.analysis.graph import Graph
from autograd.analysis.lettering import in_unicode
from autograd.analysis.steps import sweep
from autograd.capture.engines.dialect import Dialect
from autograd.capture.engines.mirror import Limit
from autograd.compiler.backends import javascript
from autograd.diagnosis.passes.fact import Fact
from autograd.diagnosis.table import examine
from autograd.display import progress
from autograd.display.page.assembly import assemble
from autograd.display.page.content import content, operations_in
from autograd.display.page.quiz import (
    new_numbers,
    paper,
    quiz_content,
    quizzed_network,
    refuse_too_long,
)
from autograd.display.page.released import names_in_links, progress_key
from autograd.display.picture.drawing import draw_by_array, draw_graph, results_of
from autograd.display.picture.network_drawing import draw_network
from autograd.display.picture.rendering import Shown
from autograd.display.picture.slides import first_slide
from autograd.support.collecting import without_collecting
from autograd.support.files import write_files

_WAY_ON = (
    "View a part: an inner node, one sample's loss, or a loop that calls detach() on its earlier "
    "state. draw(root, around=node) works at any size"
)
LIMIT = Limit(1_500_000, f"a page holds up to 1,500,000 steps, and this graph has more. {_WAY_ON}")


def view(
    root: Any,
    quiz: bool = False,
    *,
    forward: bool = False,
    tangent: Any = None,
    by: str | None = None,
    dialect: Dialect | None = None,
) -> Page:
    """The page for the graph behind `root`. It shows in a notebook, or has `.save` and `.open`.

    With `quiz`, the learner types each local derivative and gradient before it is shown. With
    `forward` as well, they type each value of the forward pass first. With `tangent`, a node or a
    node's name, the page or the quiz is in forward mode from that node. A graph of arrays opens
    on those, unless `by="scalar"`.

    >>> from autograd import Value
    >>> view(Value(2.0).tanh())
    <page of 1 step: use .save(path) or .open()>
    """
    with without_collecting(), progress.shown("making the page"):
        return Page(
            Graph(root, dialect=dialect, limit=LIMIT), quiz, forward, tangent=tangent, by=by
        )


class Page:
    """`facts` are for a graph that was examined earlier, before its program went on."""

    def __init__(
        self,
        graph: Graph,
        quiz: bool,
        forward: bool = False,
        facts: list[Fact] | None = None,
        tangent: Any = None,
        by: str | None = None,
    ) -> None:
        if forward and not quiz:
            raise ValueError("forward adds questions to a quiz, so ask for a quiz as well")
        graph.require_one_pass()
        self._by_array = graph.is_shown_by_array(by, needs_scalars=tangent is not None)
        if quiz and not self._by_array:
            refuse_too_long(graph, _WAY_ON, by_edge=tangent is not None or bool(graph.arrays))
        self._sweep = shown = sweep(graph, tangent)
        self._record = record = shown.backward
        self._quiz, names = quiz, in_unicode(graph)
        root, seed = (
            printable(names.get(graph.names[i], graph.names[i]), 60)
            for i in (graph.root, shown.seed)
        )
        self._title = f"Quiz: the gradient of {root}" if quiz else f"The gradient of {root}"
        if quiz:  # findings would give answers away
            self._title = f"Quiz: forward mode from {seed}" if shown.is_forward else self._title
            data = content(record, [], quiz_content(shown, forward))
            data["quiz"] |= {
                "id": progress_key(record, data["quiz"]),
                **new_numbers(graph, shown.is_forward),
            }
        else:
            data = content(record, examine(record) if facts is None else facts)
        data["byArray"] = self._by_array
        data["linkNames"] = names_in_links(graph)
        data["tangent"] = shown.seed if shown.is_forward else None
        self._assemble(data, paper(shown) if quiz else "")

    def _assemble(self, data: dict[str, Any], printed: str = "") -> None:
        operations = javascript.operations(operations_in(self._record.graph))
        self._html = assemble(self._title, data, operations, printed)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page, which needs no other file and no network."""
        write_files({Path(path): self._html})
        return Path(path)

    def open(self) -> Path:
        """Write the page to a new file, print where that is, and show it in a browser."""
        # On Linux a browser may be a snap, which can read neither /tmp nor hidden folders.
        folder = Path.home() / "stepgrad-pages"
        if sys.platform == "linux" and os.access(folder.parent, os.W_OK):
            folder.mkdir(exist_ok=True)
        handle, name = tempfile.mkstemp(".html", "stepgrad-", folder if folder.is_dir() else None)
        os.close(handle)
        print(f"Wrote {(file := self.save(name))}")
        open_in_browser(file)
        return file

    def __repr__(self) -> str:
        return f"<page of {count(len(self._record.entries), 'step')}: use .save(path) or .open()>"

    @functools.cached_property
    def _still(self) -> str:
        return self._draw_still()

    def _draw_still(self) -> str:
        """A quiz's picture must not hold the answers."""
        graph, grads = self._record.graph, self._record.grads
        if self._by_array and not self._quiz:
            return draw_by_array(graph, Shown(grads)).still()
        if self._quiz and quizzed_network(graph) and not self._sweep.is_forward:
            return draw_network(graph, Shown(grads), step=0).still()
        if self._quiz:
            return first_slide(self._sweep, fold(graph)).still()
        network = graph.structure.network
        is_network = network and network.is_worth_drawing and not self._sweep.is_forward
        return draw_graph(graph, results_of(self._sweep), network=bool(is_network)).still()

    def _repr_html_(self) -> str:
        """An untrusted notebook strips the frame, and then the picture is no longer hidden."""
        title = html.escape(self._title)
        # marimo joins lines, which a // comment would not survive, and counts wide text twice.
        page = html.escape(self._html).replace("\n", "&#10;")
        frame = (
            f'<iframe title="{title}" sandbox="allow-scripts" '
            f'style="width:100%;height:min(680px,78vh);min-height:460px;border:0" srcdoc="{page}">'
            "</iframe>"
        )
        still = f'<img alt="{title}" src="data:image/png;base64,{self._still}">'
        style = "<style>.stepgrad:has(iframe) img { display: none !important }</style>"
        whole = f'<div class="stepgrad">{style}{frame}{still}</div>'
        return whole.encode("ascii", "xmlcharrefreplace").decode()

    def _repr_png_(self) -> bytes:
        """For a host that shows no HTML at all."""
        return base64.b64decode(self._still)


def open_in_browser(file: Path) -> bool:
    """False where there is no display. `webbrowser` would start a text browser there."""
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(sys.platform != "linux" or display) and webbrowser.open(file.resolve().as_uri())


def html_of(page: Page) -> str:
    return page._html
