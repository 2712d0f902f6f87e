"""Run by the build, under Pyodide: copy each archive, with bytecode for the modules in use.

Compiling them in the visitor's browser would take longer than all the rest of starting.
"""

import ast
import codecs
import importlib.util
import json
import marshal
import re
import sys
import zipfile

from autograd.browser.jobs import answer

# The first download has these packages without the modules that are not in use.
THINNED = ("encodings", "rich")
NEVER_CHECKED = (1).to_bytes(12, "little")  # a .pyc file's flags and hash, as PEP 552 has them
# Nobody asks for help() on these of our modules, or reads their tracebacks.
INTERNAL = re.compile(
    r"autograd\.(analysis|browser|cli|diagnosis|capture(?!.*dialect)|compiler(?!\.jit)"
    r"|display\.(latex|paper|page\.|picture\.(?!drawing|layout)))"
)
USUAL_ENCODINGS = ("ascii", "cp437", "cp1252", "latin-1", "utf-8-sig", "utf-16", "unicode_escape")
NOTEBOOK = """# %%
%matplotlib inline
import numpy.random, micrograd.nn, tqdm.auto
from IPython.display import display
display(1)
"""


def warm_up(examples):
    for encoding in USUAL_ENCODINGS:
        codecs.lookup(encoding)
    for example in json.loads(examples):
        if example["mode"] == "program":
            answer(json.dumps({"job": "program", "text": example["text"]}))


def warm_up_a_notebook():
    notes = json.loads(answer(json.dumps({"job": "program", "text": NOTEBOOK})))["notes"]
    if errors := [note for note in notes if note["kind"]]:
        raise RuntimeError(errors)


def repack(archive, folder, target, slim):
    """`folder` is where Python finds the archive. `slim` leaves out what is not in use.

    Returns the names of those packages and modules.
    """
    used = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    left_out = set()
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            package = module.partition(".")[0]
            needs = module if package in THINNED and name.endswith(".py") else package
            if slim and needs not in sys.modules and ".dist-info/" not in name:
                left_out.add(needs)
            elif name.endswith(".py") and f"{folder}/{name}" in used:
                is_internal = folder.endswith(".zip") or bool(INTERNAL.match(module))
                code = bytecode(old.read(name), f"{folder}/{name}", is_internal)
                add(new, f"{name}c", code)
            elif "/tests/" not in name and not name.endswith((".pyi", "/RECORD")):
                add(new, name, old.read(name))
    return sorted(left_out)


def add(archive, name, content):
    archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)  # with no date


def bytecode(source, file, is_internal):
    """Internal code goes without its docstrings and its columns."""
    tree = ast.parse(source)
    for node in ast.walk(tree) if is_internal else ():
        if hasattr(node, "col_offset"):
            node.col_offset = node.end_col_offset = -1
    code = compile(tree, file, "exec", dont_inherit=True, optimize=2 * is_internal)
    return importlib.util.MAGIC_NUMBER + NEVER_CHECKED + marshal.dumps(code)
