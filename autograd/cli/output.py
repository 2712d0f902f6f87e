"""JSON on the standard output."""

from __future__ import annotations

import json
import math
import sys
from typing import Any

from autograd.display.text.findings import Findings


def print_json(report: dict[str, Any]) -> None:
    """JSON has no NaN or infinity, so they become the strings that `float` reads."""

    def strict(thing: Any) -> Any:
        if isinstance(thing, dict):
            return {key: strict(item) for key, item in thing.items()}
        if isinstance(thing, list | tuple):
            return [strict(item) for item in thing]
        return str(thing) if isinstance(thing, float) and not math.isfinite(thing) else thing

    sys.set_int_max_str_digits(0)  # a count of paths can be that long
    print(json.dumps(strict(report), indent=2))


def finding_rows(findings: Findings) -> list[dict[str, Any]]:
    fields = ("kind", "severity", "message", "file", "line", "cell")
    return [
        {field: getattr(each, field) for field in fields}
        | {"node": each._key}
        | ({"step": each.step} if each.step else {})
        for each in findings
    ]
