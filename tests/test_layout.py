"""The rules on imports that keep the engine small."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent

# Each part, and the parts directly below it. It may import those, and whatever they may.
BELOW = {
    "nn": ["display", "compiler"],
    "__main__": ["cli"],
    "cli": ["__init__"],
    "__init__": ["display", "compiler", "primitives"],
    "display": ["analysis"],
    "analysis": ["calculus"],
    "compiler": ["analysis", "requirements"],  # analysis names the variables in its source
    "requirements": ["engine"],
    "calculus": ["functions"],
    "primitives": ["functions"],
    "functions": ["engine"],
    "engine": ["copying"],
    "copying": ["compat"],
    "compat": ["ops", "origin"],
    "ops": ["ieee"],
    "origin": [],
    "ieee": [],
}


def allowed(part):
    return {part}.union(*map(allowed, BELOW[part]))


def part_of(module):
    package, name, *_ = [*module.split("."), "__init__"]
    return "nn" if package == "nn" else name if name in BELOW else "__init__"


def imports(tree):
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            yield from imports(node)


def test_imports_point_one_way():
    files = [*ROOT.glob("autograd/**/*.py"), *ROOT.glob("nn/*.py")]
    backwards = [
        (file.name, module)
        for file in files
        for module in imports(ast.parse(file.read_bytes()))
        if module.split(".")[0] in ("autograd", "nn")
        and part_of(module) not in allowed(part_of(".".join(file.relative_to(ROOT).parts)))
    ]
    assert len(files) > 20
    assert backwards == []


def test_backward_needs_only_the_standard_library():
    program = "from nn import MLP; out = MLP(2, [2, 1])([1, 2]); out.backward(); print(out.grad)"
    without_site_packages = [sys.executable, "-S", "-c", program]
    assert subprocess.check_output(without_site_packages, cwd=ROOT).strip() == b"1.0"


def test_no_module_takes_a_name_from_the_other_autograd_or_nn():
    theirs = {
        "autograd": "builtins core differential_operators extend test_util tracer util wrap_util "
        "misc numpy scipy",
        "nn": "core layers ops optimizers utils",
    }
    for package, names in theirs.items():
        assert not {path.stem for path in (ROOT / package).iterdir()} & set(names.split())
