import json
from pathlib import Path

import pytest

from autograd.cli.main import main


@pytest.fixture
def put(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return write


@pytest.fixture
def check(put, capsys):
    """Runs `stepgrad check` among these files. Each row is under the last part of its path."""

    def run(files, *arguments, key=lambda row: Path(row["path"]).name):
        put(files)
        status = main(["check", *arguments, "--json"])
        rows = json.loads(capsys.readouterr().out)["submissions"]
        assert len({*map(key, rows)}) == len(rows)
        return status, {key(row): row for row in rows}

    return run
