"""Running Graphviz: the library inside pygraphviz, the `dot` program, or in a browser viz.js."""

from __future__ import annotations

import base64
import contextlib
import functools
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import graphviz

from autograd.display.latex import tikz
from autograd.support.files import write_files


def lay_out(source: str, format: str, engine: str = "dot") -> bytes:
    """DOT text as a picture in `format`. All layout goes through here."""
    if viz := sys.modules.get("viz_js"):  # the playground puts it there
        return str(viz.render(source, format, engine)).encode()
    try:
        import pygraphviz

        _load_fonts(pygraphviz)
        return bytes(pygraphviz.AGraph(string=source).draw(format=format, prog=engine))
    except (ImportError, OSError, ValueError) as error:
        bundled = str(error).strip()
    try:
        return bytes(graphviz.pipe(engine, format, source.encode(), quiet=True))
    except graphviz.ExecutableNotFound:
        program = "is not on PATH"
    except graphviz.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip()
        program = f"failed ({said or f'exit status {error.returncode}'})"
    except OSError as error:
        program = f"cannot be run ({error})"
    raise RuntimeError(
        f"Graphviz could not lay the picture out. The library pygraphviz failed ({bundled}), and "
        f"the program dot {program}. Install one of them: "
        '`pip install "pygraphviz>=2.0.4"`, which on Linux also needs the system\'s glib and X11 '
        "libraries, or Graphviz itself (`apt install graphviz`, `brew install graphviz`, "
        "`winget install graphviz`)"
    )


@functools.cache
def _load_fonts(pygraphviz: Any) -> None:
    """Lay out one word, so that the fonts are loaded while Fontconfig's warnings are held back.

    The Fontconfig inside pygraphviz warns about each setting of the system's that is newer than
    itself. It writes to the process's standard error, which `sys.stderr` has no say over.
    """
    with contextlib.suppress(OSError), tempfile.TemporaryFile() as said:
        original = os.dup(2)
        try:
            os.dup2(said.fileno(), 2)
            pygraphviz.AGraph(string="graph { word }").draw(format="svg", prog="dot")
        finally:
            os.dup2(original, 2)
            os.close(original)
            said.seek(0)
            os.write(2, b"".join(line for line in said if not line.startswith(b"Fontconfig warn")))


def point_in(text: str, top: float) -> list[float]:
    """A point of Graphviz's JSON, whose y runs upwards, with y down from the top.

    >>> point_in("e,12.34,5", top=50)
    [12.3, 45.0]
    """
    x, y = map(float, text.split(",")[-2:])
    return [round(x, 1), round(top - y, 1)]


class Drawing(graphviz.Digraph):  # type: ignore[misc]
    """A `graphviz.Digraph` that also renders where Graphviz is not installed, and to TikZ."""

    titles: tikz.Titles | None = None

    def laid_out(self) -> tikz.LaidOut:
        return dict(json.loads(lay_out(self.source, "json", self.engine), strict=False))

    def pipe(self, format: str | None = None, *_: Any, **options: Any) -> Any:
        format = format or self.format
        if format == "tex":
            source = tikz.picture(self.laid_out(), self.titles or {})
            return source if options.get("encoding") else source.encode()
        graph = self
        if format == "png" and "dpi" not in self.graph_attr:
            graph = self.copy()
            graph.graph_attr["dpi"] = "144"  # sharp enough for a slide
        picture = lay_out(graph.source, format, options.get("engine") or self.engine)
        return picture.decode(options["encoding"]) if options.get("encoding") else picture

    def _repr_mimebundle_(
        self, include: Any = None, exclude: Any = None, **_: Any
    ) -> dict[str, Any]:
        """An untrusted notebook will not show SVG, so there is a PNG too."""
        return {"image/svg+xml": self.pipe("svg", encoding="utf-8"), "image/png": self.still()}

    def still(self) -> str:
        """A PNG at the size of the screen, in base 64."""
        return base64.b64encode(lay_out(self.source, "png", self.engine)).decode()

    def render(
        self,
        filename: str | Path | None = None,
        directory: str | Path | None = None,
        view: bool = False,
        cleanup: bool = False,
        format: str | None = None,
        *,
        outfile: str | Path | None = None,
        **options: Any,
    ) -> str:
        """Write the picture and return its path. With no suffix, `render("net")` gives SVG."""
        path = Path(directory or "", outfile or filename or self.filename)
        suffix = path.suffix[1:].lower()
        named = suffix in ("svg", "png", "pdf", "tex") and format in (None, suffix)
        format = format or (suffix if named or outfile else self.format)
        if not (named or outfile):
            path = path.with_name(f"{path.name}.{format}")
        as_typed = bool(outfile) and format == suffix
        write_files({path: self.file_content(format, as_typed, options.get("engine"))})
        if view:
            graphviz.view(path)
        return str(path)

    def file_content(self, format: str, source_as_dot: bool = True, engine: Any = None) -> bytes:
        """For "dot" and "gv" that is the source itself, unless it is to be laid out first."""
        if source_as_dot and format in ("dot", "gv"):
            return str(self.source).encode()
        return bytes(self.pipe(format, engine=engine))
