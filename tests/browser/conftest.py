import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def job(tmp_path):
    """In a process of its own, as each has a worker of its own. The answer gains its `output`."""

    def run(name, text, before="", after=""):
        code = (
            f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{before}\n"
            "from autograd.browser.jobs import answer\n"
            f"open('answer', 'w').write(answer(sys.stdin.read()))\n{after}"
        )
        output = subprocess.check_output(
            [sys.executable, "-u", "-c", code],
            input=json.dumps({"job": name, "text": text}),
            stderr=subprocess.STDOUT,
            text=True,
            cwd=tmp_path,
        )
        return json.loads((tmp_path / "answer").read_text()) | {"output": output}

    return run
