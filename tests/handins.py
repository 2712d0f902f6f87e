"""What students hand in."""

import io
import zipfile

from styles import LECTURE, with_wrong_tanh

RIGHT = LECTURE
WRONG, WRONG_LINE = with_wrong_tanh(LECTURE)
TRAIN = "from engine import Value\nprint(Value(2.0) * 3)\n"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return buffer.getvalue()


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def column(rows, *fields):
    cells = {key: tuple(row[field] for field in fields) for key, row in rows.items()}
    return {key: each[0] if len(fields) == 1 else each for key, each in cells.items()}
