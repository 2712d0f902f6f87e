"""What a program shows: its Graphviz drawings, the pages that it opens, and a cell's last value."""

from __future__ import annotations

import re
import sys
import traceback
import webbrowser
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

import graphviz

from autograd.browser.stand_ins.plots import Undrawn
from autograd.browser.text import is_the_program
from autograd.display.page import Page, html_of
from autograd.display.picture.layout import Drawing, lay_out

MOST_DRAWINGS = 30  # the latest are kept
MOST_LINES = 3000  # of DOT, one for each node or edge. Graphviz can need minutes for more
LONGEST_VALUE = 2000  # characters of a cell's last value


def drawing(source: str, engine: str) -> dict[str, str]:
    """Drawings are laid out after the run, so that its page need not wait for them."""
    try:
        return {"svg": _as_svg(source, engine).decode()}
    except Exception as error:  # this comes from JavaScript
        raise ValueError(str(error).removeprefix("Error: ")) from None


def _as_svg(source: str, engine: str) -> bytes:
    if (lines := source.count("\n")) > MOST_LINES:
        raise ValueError(
            f"It has about {lines:,} nodes and edges, and the playground draws up to {MOST_LINES:,}"
        )
    return lay_out(source, "svg", engine)


class Gallery:
    def __init__(self) -> None:
        self.pages: list[str] = []
        self.dropped = 0  # drawings
        self._drawings: dict[str, dict[str, Any]] = {}

    @property
    def drawings(self) -> list[dict[str, Any]]:
        return list(self._drawings.values())

    def install(self) -> None:
        """Take the place of the browser that Python would open, and of the program `dot`."""

        def open_page(url: str, *_: object, **__: object) -> bool:
            if url.startswith("file:") and url.endswith(".html"):
                self.pages.append(Path(unquote(urlparse(url).path)).read_text(encoding="utf-8"))
            return True

        def pipe(graph: Any, format: str | None = None, *_: object, **options: Any) -> Any:
            self._add(graph)
            is_svg = (format or graph.format) == "svg"
            picture = _as_svg(graph.source, graph.engine) if is_svg else b""
            return picture.decode() if options.get("encoding") else picture

        def render(
            graph: Any, filename: Any = None, directory: Any = None, *_: Any, **named: Any
        ) -> str:
            """The file is empty. It is there for a program that goes on to display it."""
            self._add(graph)
            name = f"{filename or graph.filename}.{named.get('format') or graph.format}"
            path = Path(directory or graph.directory, named.get("outfile") or name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            return str(path)

        vars(webbrowser)["open"] = open_page
        for cls in (graphviz.Graph, graphviz.Digraph, graphviz.Source):
            for name, method in (("pipe", pipe), ("render", render)):
                setattr(cls, name, method)
        Drawing.render = render  # type: ignore[assignment,method-assign]

    def set_up(self, shell: Any) -> None:
        """IPython asks these two to format a cell's last value, and whatever `display` is given."""
        hook = shell.displayhook
        hook.compute_format_data = shell.display_formatter.format = self._show
        # A semicolon hides a cell's value. IPython would look for it in a history that is not kept.
        hook.quiet = lambda: bool(
            re.search(r";\s*(#.*)?$", hook.exec_result.info.raw_cell.rstrip())
        )

    def _show(self, thing: object, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        if isinstance(thing, graphviz.Graph | graphviz.Digraph | graphviz.Source):
            self._add(thing)
        elif isinstance(thing, Page):
            self.pages.append(html_of(thing))
        elif type(thing).__name__ in ("Markdown", "Latex", "Math", "Pretty", "Code"):
            print(getattr(thing, "data", ""))
        elif not (isinstance(thing, Undrawn) or type(thing).__module__.startswith("IPython.")):
            print(_in_short(thing))
        return {}, {}

    def _add(self, graph: Any) -> None:
        frames = traceback.walk_stack(sys._getframe())
        lines = [line for frame, line in frames if is_the_program(frame.f_code.co_filename)]
        made = {
            "source": graph.source,
            "engine": graph.engine,
            "line": lines[-1] if lines else None,
        }
        self._drawings.setdefault(made["source"], made)
        if len(self._drawings) > MOST_DRAWINGS:
            del self._drawings[next(iter(self._drawings))]
            self.dropped += 1


def _in_short(thing: object) -> str:
    text = repr(thing)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]} …"
