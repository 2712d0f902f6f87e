"""The rules on imports that keep the engine small."""

import ast
import graphlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

from autograd.origin import is_library

ROOT = Path(__file__).parent.parent
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for package in ("autograd", "nn")
    for file in (ROOT / package).rglob("*.py")
}
# A layer may import from itself and from those before it.
LAYERS = ["core", "capture", "analysis", "compiler", "diagnosis", "display", "cli", "browser"]
LAYERS += ["entry", "nn"]


def layer(module):
    if module == "autograd.support.public":  # it gathers the public names from every layer
        return LAYERS.index("entry")
    package, name, *_ = [*module.split("."), "__main__"]
    name = "nn" if package == "nn" else "entry" if name == "__main__" else name
    return LAYERS.index(name if name in LAYERS else "core")


def imported_by(module):
    """Imports inside functions count, and so do those made only for typing."""
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in inner)


IMPORTS = {module: FILES.keys() & imported_by(module) for module in FILES}


def test_imports_point_one_way():
    assert "autograd.ops" in IMPORTS["autograd.engine"]
    assert [(a, b) for a in IMPORTS for b in IMPORTS[a] if layer(b) > layer(a)] == []


def test_no_import_goes_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(FILES)


def test_no_module_needs_a_packages_init_which_another_package_may_overwrite():
    assert [module for module, used in IMPORTS.items() if used & {"autograd", "nn"}] == []


def test_an_optimizer_does_not_load_the_compiler():
    program = "import sys, nn; nn.SGD; print([m for m in sys.modules if 'autograd.compiler' in m])"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).strip() == b"[]"


def test_backward_needs_only_the_standard_library():
    program = "from nn import MLP; out = MLP(2, [2, 1])([1, 2]); out.backward(); print(out.grad)"
    without_site_packages = [sys.executable, "-S", "-c", program]
    assert subprocess.check_output(without_site_packages, cwd=ROOT).strip() == b"1.0"


def test_a_command_on_single_numbers_does_not_load_numpy():
    program = (
        "import sys; from autograd.cli.main import main; main(['explain', 'x*y', 'x=2', 'y=3']); "
        "print('numpy' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).splitlines()
    assert said[0].endswith(b"= 6") and said[-1] == b"False"


def test_no_module_takes_a_name_from_the_other_autograd_or_nn():
    theirs = {
        "autograd": "builtins core differential_operators extend test_util tracer util wrap_util "
        "misc numpy scipy",
        "nn": "core layers ops optimizers utils",
    }
    for package, names in theirs.items():
        assert not {path.stem for path in (ROOT / package).iterdir()} & set(names.split())


def test_every_file_of_nn_counts_as_library_code():
    import nn  # noqa: F401

    assert [name for name in FILES if name.startswith("nn.") and not is_library[name]] == []


def test_the_command_runs_after_the_other_autograd_has_overwritten_our_init(tmp_path):
    shutil.copytree(ROOT / "autograd", tmp_path / "autograd")
    (tmp_path / "autograd/__init__.py").write_text("grad = 'theirs'")
    command = [sys.executable, "-m", "autograd", "explain", "sinh(x)", "x=0", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["gradients"] == {"x": 1}


def test_stepgrad_offers_every_public_name_even_after_that(tmp_path):
    import autograd

    for package in ("autograd", "nn"):
        shutil.copytree(ROOT / package, tmp_path / package)
    shutil.copy(ROOT / "stepgrad.py", tmp_path)
    (tmp_path / "autograd/__init__.py").write_text("grad = 'theirs'")
    program = """from stepgrad import *
x = Value(3.0)
print(grad(tanh)(0.0), explain(x * x, x).grad, len(nn.MLP(2, [1]).parameters()), *dir())"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.split()[:3] == ["1.0", "6.0", "3"]
    assert set(autograd.__all__) < set(printed.split())


def test_the_top_of_the_package_holds_only_what_a_student_should_read():
    core = "engine ops functions ieee calculus transforms primitives origin copying"
    found = {file.stem for file in (ROOT / "autograd").glob("[a-z]*.py")}
    assert found == set(core.split())
