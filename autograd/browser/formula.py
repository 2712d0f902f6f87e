"""A formula as it is being typed."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from autograd.analysis.graph import Graph
from autograd.cli.formula.reader import read_formula, read_number
from autograd.cli.formula.tokens import FormulaError
from autograd.display.page import Page, html_of

FIRST_VALUES = ("2", "0.5", "3", "1.5", "0.8")  # all above 0, so that log and sqrt work at once
FIRST_MATRICES = ("[[1, 2], [3, 4]]", "[[0.5, -1], [2, 1]]", "[[1, 0.5], [-1, 2]]")
USUAL_LETTERS = "abcmwxyz"  # wx is probably a product, and lr is probably not


def formula(
    text: str, values: dict[str, str], quiz: bool = False, forward: bool = False
) -> dict[str, Any]:
    """Its page and its variables' fields, or else its mistake. `values` are as they were typed."""
    fields: dict[str, dict[str, str]] = {}

    def ask(name: str) -> Any:
        choices = FIRST_MATRICES if _is_used_as_a_matrix(name, text) else FIRST_VALUES
        typed = values.get(name, choices[len(fields) % len(choices)])
        fields[name] = {"name": name, "text": typed, "mistake": ""}
        try:
            return read_number(typed)
        except FormulaError as error:
            about_commas = "," in typed or "[" in typed
            fields[name]["mistake"] = error.reason if about_commas else "type a number, such as 2"
            return 1.0

    try:
        read = read_formula(text, [], ask=ask)
    except FormulaError as error:
        mistake = {"message": error.reason, "start": error.start, "end": error.end}
        # With matrices, it may be the values that do not fit, so their fields must be there.
        has_matrices = any(
            "[" in field["text"] or _is_used_as_a_matrix(x, text) for x, field in fields.items()
        )
        so_far = [field | {"label": name} for name, field in fields.items()]
        return {"mistake": mistake} | ({"fields": so_far} if has_matrices else {})
    found = [
        field | {"label": getattr(read.variables[name], "label", name)}
        for name, field in fields.items()
    ]
    if any(field["mistake"] for field in found):
        return {"fields": found}
    page = html_of(Page(Graph(read.root), quiz, quiz and forward))
    return {"fields": found, "page": page, "hint": _hint_on_products(fields)}


def _is_used_as_a_matrix(name: str, text: str) -> bool:
    word = rf"(?<!\w){re.escape(name)}(?!\w)"
    return bool(re.search(rf"{word}\s*(@|\.T)|(@|\b(sum|mean|softmax)\()\s*{word}", text))


def _hint_on_products(names: Collection[str]) -> str:
    """Any name gets a field, so `wx` is no mistake here, although it is seldom what was meant."""
    for name in names:
        factors = re.findall(r".\d*", name)
        likely = all(each in names or each[0].lower() in USUAL_LETTERS for each in factors)
        if likely and 1 < len(factors) == len(set(factors)):
            return f"{name} is one variable. For a product, write {'*'.join(factors)}."
    return ""
