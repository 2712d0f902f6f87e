import compileall
import gc
import importlib.util
import math
import os
import random
import shutil

import pytest
from playwright.sync_api import sync_playwright

from nn import MLP, hinge, l2

# Chromium reads one list of features, so ours repeats the entries of Playwright's that matter here.
PLAYWRIGHT_DISABLES = """AimEnabled AvoidUnnecessaryBeforeUnloadCheckSync HttpsUpgrades LensOverlay
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable MediaRouter OptimizationHints
    NetworkTimeServiceQuerying PaintHolding PreconnectToSearch ThirdPartyStoragePartitioning"""
# These load two hidden pages for each window's address bar, and make a new frame for each visit.
COSTLY_FEATURES = "WebUIOmniboxPopup WebUIOmniboxAimPopup RenderDocument"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-features=" + ",".join(f"{PLAYWRIGHT_DISABLES} {COSTLY_FEATURES}".split()),
    # The playground's Python lives for a second or two, which does not repay optimising it.
    "--js-flags=--no-wasm-dynamic-tiering --no-wasm-tier-up",
]
LONGEST_FILES = {"test_site.py", "test_runs.py", "test_watch.py", "test_demos.py"}
# A frozen object can still be freed, which would change the count that this test compares.
COUNTS_FROZEN_OBJECTS = "test_watching_changes_no_bit_and_leaves_nothing_behind"
collect_ignore_glob = [] if importlib.util.find_spec("llvmlite") else ["*/test_native*.py"]

# The workers already fill the cores, so more threads for linear algebra would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Tests build graphs of up to a million nodes, and by default Python looks for cycles after every
# few hundred new objects.
gc.set_threshold(100_000)


def pytest_configure(config):
    """Compile the packages once, or with PYTHONDONTWRITEBYTECODE each new process would do it."""
    if not hasattr(config, "workerinput"):
        for package in ("autograd", "nn"):
            compileall.compile_dir(config.rootpath / package, quiet=2)


def pytest_collection_modifyitems(items):
    """Start with the longest files, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


@pytest.fixture(autouse=True)
def few_objects(request):
    """Hide from the garbage collector every object that is older than the test.

    We look through all objects when a script ends, and when an engine's nodes do not hold their
    operands. Among all that pytest and the libraries hold, that would take most of a test's time.
    """
    if request.node.name != COUNTS_FROZEN_OBJECTS:
        gc.freeze()
    yield
    gc.collect()
    gc.unfreeze()


@pytest.fixture(scope="session")
def browser():
    """Chromium, or with STEPGRAD_BROWSER=firefox the Firefox on PATH."""
    with sync_playwright() as playwright:
        if os.environ.get("STEPGRAD_BROWSER") == "firefox":
            path = shutil.which("firefox") or shutil.which("firefox-esr")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)
            return
        names = (
            "chromium-headless-shell",  # the quickest, since it has no toolbar to paint
            "chromium",
            "chromium-browser",
            "google-chrome",
            playwright.chromium.executable_path,
        )
        path = next(filter(None, map(shutil.which, names)), None)
        if not path and not os.environ.get("STEPGRAD_REQUIRE_BROWSER"):
            pytest.skip("no Chromium found: install it, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(scope="session")
def installed():
    """The path of a program that the README does not ask for. CI insists on each."""

    def find(name):
        if not (path := shutil.which(name)):
            is_required = os.environ.get("STEPGRAD_REQUIRE_PROGRAMS")
            (pytest.fail if is_required else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture
def torch():
    """PyTorch is large, so the `test` extra leaves it out. CI insists on it."""
    is_required = os.environ.get("STEPGRAD_REQUIRE_TORCH")
    return (importlib.import_module if is_required else pytest.importorskip)("torch")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On an Intel Mac, llvmlite cannot be had for the newest Pythons."""
    try:
        return (yield)
    except ImportError as error:
        if "llvmlite" in str(error):
            pytest.importorskip("llvmlite")
        raise


@pytest.fixture(scope="session")
def moons():
    rng = random.Random(0)
    X, y = [], []
    for i in range(100):
        angle, side = rng.uniform(0, math.pi), 1 if i % 2 else -1
        point = ((side == 1) - side * math.cos(angle), (side == 1) / 2 - side * math.sin(angle))
        X.append([c + rng.gauss(0, 0.1) for c in point])
        y.append(side)
    return X, y


@pytest.fixture
def moons_loss(moons):
    model = MLP(2, [16, 16, 1], seed=0)
    margins = [hinge(model(x), label) for x, label in zip(*moons)]
    loss = sum(margins) / len(margins) + 1e-4 * l2(model.parameters())
    return loss


@pytest.fixture(
    params=["w_{1}", "x<0", "a|b", r"\nabla", '"', "<b>w</b>", "</script>", "权重", "[red]&amp;\\"]
)
def odd_label(request):
    return request.param
