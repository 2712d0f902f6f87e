"""The one way in: a job comes as JSON, and its answer goes back as JSON."""

from __future__ import annotations

import json
from typing import Any

from autograd.browser.check import check
from autograd.browser.formula import formula
from autograd.browser.gallery import drawing
from autograd.browser.program import program
from autograd.browser.text import text_of

JOBS: dict[str, Any] = {job.__name__: job for job in (formula, program, check, text_of, drawing)}


def answer(request: str) -> str:
    """
    >>> json.loads(answer('{"job": "formula", "text": "2 *", "values": {}}'))["mistake"]["start"]
    3
    """
    arguments = json.loads(request)
    try:
        return json.dumps(JOBS[arguments.pop("job")](**arguments))
    except (ValueError, RuntimeError) as error:
        return json.dumps({"refusal": str(error)})
