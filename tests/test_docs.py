"""The manual's examples run, and print what it says.

A `python` block continues the page's earlier ones, unless it starts with `# name.py`: then it is
saved as that file. An `sh` block of `stepgrad` commands is run. A `text` block straight after
either is its output, with `...` for what is left out.
"""

import doctest
import io
import linecache
import re
import shlex
from pathlib import Path

import pytest

import autograd
import nn
from autograd.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "demos/README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"```(python|sh)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    variables, source = {"__name__": "__main__"}, []
    for language, code, expected in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            padded = "\n" * len(source) + code
            source += code.splitlines(keepends=True)
            linecache.cache["example.py"] = (0, None, source, "example.py")
            exec(compile(padded, "example.py", "exec"), variables)
        elif code.startswith("stepgrad"):
            typed = re.findall(r"^\(stepgrad\) (.*)", expected, re.MULTILINE)
            monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
            for line in code.splitlines():
                finds_a_problem = bool(re.search(r"^problem \(|\d fault", expected, re.MULTILINE))
                assert main(shlex.split(line, comments=True)[1:]) == int(finds_a_problem)
        printed = capsys.readouterr().out
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert not expected or doctest.OutputChecker().check_output(expected, printed, flags), (
            printed
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    places = [(page.parent / file if file else page, section) for file, section in links]
    assert [file for file, _ in places if not file.exists()] == []
    assert [(file, name) for file, name in places if name and name not in sections_of(file)] == []


def sections_of(page):
    """The names by which GitHub lets a link lead to each heading."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_manual_quotes_the_backward_loop_as_it_is():
    page = (ROOT / "docs/how-it-works.md").read_text(encoding="utf-8")
    quoted = "".join(re.findall(r"```py\n(.*?)```", page, re.DOTALL))
    source = "".join(
        (ROOT / f"autograd/{name}.py").read_text("utf-8") for name in ("engine", "ops")
    )
    assert "operand.grad += upstream * local" in quoted
    assert [line for line in quoted.splitlines() if line.strip() not in source] == []


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    names = [*autograd.__all__, *nn.__all__]
    assert all(hasattr(autograd, name) or hasattr(nn, name) for name in names)
    assert [name for name in names if not re.search(f"`{name}[`(]", reference)] == []
