"""Unpacking zip files, within limits."""

from __future__ import annotations

import contextlib
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autograd.analysis.formatting import count

MOST_BYTES, MOST_ENTRIES = 500_000_000, 20_000  # in an export, and in each student's zips together
OTHER_ARCHIVES = (".tar", ".tgz", ".rar", ".7z")
# These are what a damaged or encrypted zip raises, or one with a name that the disk does not take.
_FAILURES = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, ValueError),
)


class CannotUnpack(ValueError):
    """The message names the archive and the cause."""


@dataclass
class Allowance:
    """What may still be unpacked."""

    size: int = MOST_BYTES
    entries: int = MOST_ENTRIES

    def unpack(self, archive: Path, folder: Path) -> None:
        """`zipfile` keeps every entry inside the folder, and within the size that it states."""
        with _opened(archive) as packed:
            entries = packed.infolist()
            size = sum(entry.file_size for entry in entries)
            if size > self.size or len(entries) > self.entries:
                raise ValueError(
                    f"it holds {size / 1e6:,.0f} MB in {count(len(entries), 'file')}, and the "
                    f"limit is {MOST_BYTES // 10**6} MB and {MOST_ENTRIES:,} files in all. "
                    "If you trust it, unpack it yourself"
                )
            if any(entry.flag_bits & 1 for entry in entries):
                raise ValueError("it has a password")
            self.size, self.entries = self.size - size, self.entries - len(entries)
            folder.mkdir(parents=True)
            packed.extractall(folder, entries)


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def names_in(archive: Path) -> list[Path]:
    """The paths inside it. A zip that cannot be opened has none."""
    with contextlib.suppress(CannotUnpack), _opened(archive) as packed:
        return [Path(entry.filename) for entry in packed.infolist()]
    return []


@contextlib.contextmanager
def _opened(archive: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(archive) as packed:
            for entry in packed.infolist():  # some Windows programs write backslashes
                entry.filename = entry.filename.replace("\\", "/")
            yield packed
    except _FAILURES as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise CannotUnpack(f"{archive.name} cannot be unpacked: {cause}") from None
