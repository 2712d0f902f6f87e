"""The files of a deck of slides: `step.svg` stands for `step-00.svg`, `step-01.svg` and so on.

A PDF also gets all the slides in the one file that was named. LaTeX gets that file alone.

A new deck removes what is left of an older one. A name does not show that a file is one of our
slides, and not a plot of the user's own, so each slide carries a mark that no viewer shows.
"""

from __future__ import annotations

import io
import re
import struct
import zlib
from pathlib import Path

from autograd.analysis.formatting import count, printable
from autograd.display.picture.slides import Deck
from autograd.support.files import write_files

_MARK = b"a slide made by stepgrad"
_COMMENTS = {"svg": b"<!-- %b -->\n", "pdf": b"%% %b\n", "dot": b"// %b\n", "gv": b"// %b\n"}
_PNG_END = 12  # the length in bytes of the chunk that ends every PNG


def write_deck(path: Path, deck: Deck) -> list[str]:
    """Write the slides, and return the lines that tell the user what was done."""
    if (format := path.suffix[1:].lower()) == "tex":
        write_files({path: deck.beamer()})
        return [
            f"Wrote {printable(str(path))}: a Beamer frame of {count(len(deck.drawings), 'slide')}"
        ]
    pictures = deck.pictures(format)
    files = _slide_files(path, len(pictures))
    older, strays = _others_of_that_name(path, len(pictures))
    whole = {path: _as_one_pdf(pictures)} if format == "pdf" else {}
    each = {file: _marked(picture, format) for file, picture in zip(files, pictures)}
    write_files(whole | each, remove=older)
    said = [f"Wrote {printable(str(path))}, with a page for each slide"] * bool(whole)
    said += [f"Wrote {' … '.join(printable(str(f)) for f in dict.fromkeys([files[0], files[-1]]))}"]
    if older:
        said.append(f"Removed {count(len(older), 'slide')} of the earlier deck")
    if strays:
        names = printable(", ".join(file.name for file in strays), 200)
        said.append(f"Not part of this deck, and left alone: {names}")
    return said


def _as_one_pdf(pages: list[bytes]) -> bytes:
    import pypdf  # it takes a tenth of a second to load, and only this needs it

    whole, file = pypdf.PdfWriter(), io.BytesIO()
    for page in pages:
        whole.append(io.BytesIO(page))
    whole.write(file)
    return file.getvalue()


def _slide_files(deck: Path, slides: int) -> list[Path]:
    digits = max(2, len(str(slides - 1)))
    return [deck.with_stem(f"{deck.stem}-{n:0{digits}}") for n in range(slides)]


def _marked(picture: bytes, format: str) -> bytes:
    if format != "png":
        return picture + _COMMENTS[format] % _MARK
    text = b"Comment\0" + _MARK
    chunk = struct.pack(">I4s", len(text), b"tEXt") + text
    chunk += struct.pack(">I", zlib.crc32(chunk[4:]))
    return picture[:-_PNG_END] + chunk + picture[-_PNG_END:]


def _others_of_that_name(deck: Path, slides: int) -> tuple[list[Path], list[Path]]:
    """The files that are named like this deck's but are not in it: our slides, and the rest."""
    numbered = re.compile(rf"{re.escape(deck.stem)}-\d{{2,3}}{re.escape(deck.suffix)}")
    beside = deck.parent.iterdir() if deck.parent.is_dir() else ()
    found = {file for file in beside if numbered.fullmatch(file.name) and file.is_file()}
    others = sorted(found.difference(_slide_files(deck, slides)))
    ours = [file for file in others if _MARK in file.read_bytes()[-4 * len(_MARK) :]]
    return ours, [file for file in others if file not in ours]
