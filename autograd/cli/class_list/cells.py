"""The cells of a text file or a workbook."""

from __future__ import annotations

import contextlib
import csv
import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import NamedTuple

MOST_BYTES = 20_000_000  # of a text file, or of a workbook once it is unpacked
SEPARATORS = ["\t", ";", ","]  # where several would fit, the earlier is less likely in a name
SAMPLE_LINES = 20
# Given a free choice, the library takes three in four short lists from Excel for another alphabet.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ANOTHER_ALPHABET = re.compile(r"[^\x00-\x7f\s]{4}")  # no Western name has four accents in a row
_OTHER_PROGRAMS = (".xls", ".ods", ".numbers", ".pdf", ".doc", ".docx", ".rtf", ".zip")
_SAVE_AS = 'Save it as "CSV UTF-8" or as .xlsx'


class Cells(NamedTuple):
    rows: list[list[str]]  # none is empty, and none ends in an empty cell
    remarks: list[str]  # on how the file was read, where it could have been read in another way
    is_typed: bool = False  # its only separators are commas as a person types them, with a space


def read_cells(file: Path) -> Cells:
    if not file.is_file():
        raise ValueError(f"there is no file {file}")
    if file.suffix.lower() in _OTHER_PROGRAMS:
        raise ValueError(f"a class list cannot be a {file.suffix} file, as {file} is. {_SAVE_AS}")
    _refuse_too_big(file, file.stat().st_size)
    cells = _of_workbook(file) if file.suffix.lower() in (".xlsx", ".xlsm") else _of_text(file)
    return cells._replace(rows=list(filter(None, map(_tidied, cells.rows))))


def _of_text(file: Path) -> Cells:
    import charset_normalizer

    # Text is never refused for looking odd, as a list of names in several alphabets does.
    readings = charset_normalizer.from_path(file, cp_isolation=ENCODINGS, threshold=10)
    decoded = min(readings, key=lambda each: each.encoding != "utf_8", default=None)
    text, is_western = str(decoded), decoded is not None and decoded.encoding == "cp1252"
    if decoded is None or "\0" in text or (is_western and _ANOTHER_ALPHABET.search(text)):
        raise ValueError(f"{file} is not Unicode or Western European text. {_SAVE_AS}")
    remark = f"{file} is not Unicode, and was read as Western European. Is a name garbled?"
    remarks = [f"{remark} {_SAVE_AS}."] * (is_western and not text.isascii())

    sniffer = csv.Sniffer()
    sniffer.preferred = SEPARATORS
    separator = next(filter(text.__contains__, SEPARATORS), ",")
    lines = [line for line in text.splitlines() if any(map(line.__contains__, SEPARATORS))]
    with contextlib.suppress(csv.Error):  # it finds none if the rows differ in length
        separator = sniffer.sniff("\n".join(lines[-SAMPLE_LINES:]), "".join(SEPARATORS)).delimiter
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        rows = list(reader)
    except csv.Error as error:
        raise ValueError(f"{file} has a quotation mark that is out of place: {error}") from None
    return Cells(rows, remarks, separator == "," and not re.search(r",[^\s,]|\t\S", text))


def _of_workbook(file: Path) -> Cells:
    import openpyxl

    try:
        with zipfile.ZipFile(file) as packed:
            size = sum(entry.file_size for entry in packed.infolist())
        if size <= MOST_BYTES:
            with warnings.catch_warnings(action="ignore"):  # they are about styles
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                with contextlib.closing(book):
                    sheet = book[book.active.title]  # type: ignore[union-attr]
                    sheet.reset_dimensions()  # some programs state them wrongly
                    rows = [["" if x is None else str(x) for x in row] for row in sheet.values]
    except Exception as error:  # a damaged workbook can fail in any part of the library
        raise ValueError(f"{file} cannot be read as a workbook ({error}). {_SAVE_AS}") from None
    _refuse_too_big(file, size)
    remark = f"Of the sheets in {file}, {sheet.title} was read, which was open when it was saved."
    return Cells(rows, [remark] * (len(book.sheetnames) > 1))


def _refuse_too_big(file: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(
            f"a class list can be up to {MOST_BYTES // 10**6} MB, and {file} is {size / 1e6:,.0f}. "
            "Save the names and IDs alone"
        )


def _tidied(row: list[str]) -> list[str]:
    cells = [" ".join(cell.split()) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells
