"""A drawing in TikZ, and a deck of them as one Beamer frame.

Graphviz lays the drawing out, and lists what it would paint: curves, shapes and pieces of text.
Each of those becomes one TikZ command, so the picture is the same as in every other format.
"""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from autograd.display.latex import writing
from autograd.display.palette import LIGHT

LaidOut = dict[str, Any]  # Graphviz's JSON
Titles = Mapping[str, str]  # the mathematics that replaces a shape's first text, by its name in DOT

FRAME_SHARE = 0.68  # of a slide's height, for the picture. The rest is for a title and the equation
WIDEST_SLIDE = 950  # points of a drawing. Any wider, and its type would shrink below 5 pt
AROUND_THE_STEP = 280  # points that stay in view on each side of the node that is lit
BOLD = 1  # the bit for that in Graphviz's font flags
_COLOURS = {colour: f"sg{name}" for name, colour in LIGHT._asdict().items()}
_NUMBER = re.compile(r"(?P<number>-?(\d+(\.\d+)?(e-?\d+)?|inf))(?P<rest>( .*)?)")


def picture(laid_out: LaidOut, titles: Titles) -> str:
    r"""One `tikzpicture`, for `\input`. It shrinks to the width of the text."""
    commands = [command for _, command in _commands(laid_out, titles)]
    lines = _environment(commands, laid_out, "0.75", size_of(laid_out)[0])
    return "\n".join([r"% A drawing by stepgrad. It needs \usepackage{amsmath,tikz}.", *lines, ""])


def frame(slides: Sequence[LaidOut], titles: Titles, equations: Sequence[str], whole: bool) -> str:
    """A frame with an overlay for each slide. What they have in common is written once.

    Unless it must be `whole`, a wide drawing is shown in part.
    """
    shown_on: dict[tuple[Any, str], list[int]] = defaultdict(list)
    for n, laid_out in enumerate(slides, 1):
        for place, command in _commands(laid_out, titles):
            shown_on[place, command].append(n)
    commands = [
        command if len(numbers) == len(slides) else rf"\only<{_ranges(numbers)}>{{{command}}}"
        for (_, command), numbers in sorted(shown_on.items(), key=lambda each: each[0][0])
    ]
    width, height = size_of(slides[0])
    if width > WIDEST_SLIDE and not whole:
        width, commands = WIDEST_SLIDE, [*_windows(slides), *commands]
    tallest = rf"min(1, {FRAME_SHARE}*\textheight/{height:.1f})"
    lines = [
        r"% Slides by stepgrad, for the beamer class. They need \usepackage{tikz}.",
        r"\providecommand{\sgfitted}[1]{\sbox0{$\displaystyle #1$}%",
        r"  \ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}",
        r"\begin{frame}",
        r"\centering",
        *_environment(commands, slides[0], tallest, width),
        "",
        r"\begin{overlayarea}{\linewidth}{4.5em}",
        r"\centering\bigskip",
        *(rf"\only<{n}>{{\sgfitted{{{each}}}}}%" for n, each in enumerate(equations, 1)),
        r"\end{overlayarea}",
        r"\end{frame}",
    ]
    return "\n".join([*lines, ""])


def _windows(slides: Sequence[LaidOut]) -> Iterator[str]:
    """The part of the drawing that each slide shows, which follows the steps."""
    width, height = size_of(slides[0])
    start, bottom = map(float, slides[0]["bb"].split(",")[:2])
    shown_from, left = defaultdict(list), start
    for n, laid_out in enumerate(slides, 1):
        for each in laid_out["objects"]:
            if each.get("fillcolor") == LIGHT.now:
                x = float(each["pos"].split(",")[0])
                if not left + AROUND_THE_STEP <= x <= left + WIDEST_SLIDE - AROUND_THE_STEP:
                    left = max(start, min(x - WIDEST_SLIDE / 2, start + width - WIDEST_SLIDE))
        shown_from[left].append(n)
    for left, numbers in shown_from.items():
        corners = _point(left - 1, bottom - 1), _point(left + WIDEST_SLIDE - 1, bottom + height)
        yield rf"\only<{_ranges(numbers)}>{{\clip {corners[0]} rectangle {corners[1]};}}"


def _ranges(numbers: list[int]) -> str:
    """
    >>> _ranges([1, 2, 3, 7])
    '1-3,7'
    """
    runs = itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ends = ([number for _, number in run] for _, run in runs)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in ends)


def size_of(laid_out: LaidOut) -> tuple[float, float]:
    left, bottom, right, top = map(float, laid_out["bb"].split(","))
    return right - left + 2, top - bottom + 2


def _environment(
    commands: list[str], laid_out: LaidOut, largest_scale: str, width: float
) -> list[str]:
    left, bottom, right, top = laid_out["bb"].split(",")
    whole = rf"  \useasboundingbox ({left},{bottom}) rectangle ({right},{top});"
    used = dict.fromkeys(re.findall(r"(?<==)sg[a-z]+", "".join(commands)))
    colours = (
        rf"\definecolor{{{name}}}{{HTML}}{{{colour[1:].upper()}}}"
        for colour, name in _COLOURS.items()
        if name in used
    )
    scale = rf"min({largest_scale}, \linewidth/{width:.1f})"
    return [
        r"\begingroup",
        *(f"{line}%" for line in colours),
        rf"\pgfmathsetmacro{{\sgscale}}{{{scale}}}%",
        r"\noindent\begin{tikzpicture}[x=1pt, y=1pt, scale=\sgscale, transform shape,",
        r"    every node/.style={inner sep=0pt, font=\sffamily\fontsize{10}{12}\selectfont}]",
        *[whole] * (width == size_of(laid_out)[0]),
        *(f"  {command}" for command in commands),
        r"\end{tikzpicture}%",
        r"\endgroup",
    ]


def _commands(laid_out: LaidOut, titles: Titles) -> Iterator[tuple[tuple[int, ...], str]]:
    """Each command after its place in the order of painting: boxes, edges, then shapes."""
    objects = laid_out.get("objects", [])
    boxes, shapes = ([x for x in objects if ("pos" in x) == placed] for placed in (False, True))
    caption = {"_ldraw_": laid_out.get("_ldraw_", [])}
    for n, each in enumerate([*boxes, *laid_out.get("edges", []), *shapes, caption]):
        title = titles.get(each.get("name", ""))
        for layer, key in enumerate(("_draw_", "_hdraw_", "_ldraw_")):
            is_rounded = key == "_draw_" and "rounded" in each.get("style", "")
            for is_text, command in _painted(each.get(key, []), title, is_rounded):
                yield (n, layer, is_text), command


def _painted(
    operations: list[dict[str, Any]], title: str | None, is_rounded: bool
) -> Iterator[tuple[bool, str]]:
    """Graphviz sets the colours, the line and the font first, and then paints with them."""
    pen, fill, width, dashed, size, is_bold = "", "", "1", False, 10.0, False
    for each in operations:
        match each["op"]:
            case "c":
                pen = _colour(each["color"])
            case "C":
                fill = _colour(each["color"])
            case "S" if found := re.fullmatch(r"setlinewidth\((.+)\)", each["style"]):
                width = found[1]
            case "S":
                dashed = each["style"] == "dashed"
            case "F":
                size = each["size"]
            case "t":
                is_bold = bool(each["fontchar"] & BOLD)
            case "T" if each["text"].strip():
                yield True, _text(each, title, pen, size, is_bold)
                title = None
            case "b" | "B" | "p" | "P" | "e" | "E" | "L":
                options = [f"draw={pen}", rf"line width={width}*\sgscale pt"] if pen else []
                options += [f"fill={fill}"] * bool(fill and each["op"] in "BPE") + [
                    "dashed"
                ] * dashed
                options += [r"rounded corners=9*\sgscale pt"] * is_rounded
                yield False, rf"\path[{', '.join(options)}] {_outline(each, is_rounded)};"


def _colour(code: str) -> str:
    """Empty if it is transparent."""
    if code[7:] == "00":
        return ""
    red, green, blue = bytes.fromhex(code[1:7])
    return _COLOURS.get(code[:7], f"{{rgb,255:red,{red};green,{green};blue,{blue}}}")


def _point(x: float, y: float) -> str:
    return f"({round(x, 1):g},{round(y, 1):g})"


def _outline(shape: dict[str, Any], is_rounded: bool) -> str:
    if "rect" in shape:
        x, y, across, up = shape["rect"]
        return f"{_point(x, y)} ellipse ({across:g} and {up:g})"
    if is_rounded:
        xs, ys = zip(*shape["points"])
        return f"{_point(min(xs), min(ys))} rectangle {_point(max(xs), max(ys))}"
    first, *rest = (_point(*each) for each in shape["points"])
    if shape["op"] in "bB":
        curves = zip(rest[::3], rest[1::3], rest[2::3])
        return first + "".join(f" .. controls {a} and {b} .. {end}" for a, b, end in curves)
    return " -- ".join([first, *rest, *["cycle"] * (shape["op"] != "L")])


def _text(piece: dict[str, Any], title: str | None, pen: str, size: float, is_bold: bool) -> str:
    """TeX's letters have other widths than those that Graphviz measured.

    So a title keeps its left end, and other text keeps its middle.
    """
    (x, y), width, words = piece["pt"], piece["width"], piece["text"].strip()
    left = x - width * {"l": 0, "c": 0.5, "r": 1}[piece["align"]]
    anchor, at = ("base west", left) if title else ("base", left + width / 2)
    if title:
        content = rf"$\textstyle {title}$"
    elif found := _NUMBER.fullmatch(words):
        rest = writing.text(found["rest"], "mathsf") if found["rest"] else ""
        content = f"${writing.number(found['number'])}{rest}$"
    else:
        content = (
            words
            if re.fullmatch("[A-Za-z0-9 .,]+", words)
            else f"${writing.text(words, 'mathsf')}$"
        )
    content = rf"\textbf{{\boldmath {content}}}" if is_bold else content
    options = f"anchor={anchor}, text={pen}, scale={size / 10:g}"
    return rf"\node[{options}] at {_point(at, y)} {{{content}}};"
