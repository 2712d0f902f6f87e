"""What real notebooks do, beside training."""

import json
import os

import pytest

from autograd.browser.jobs import answer
from autograd.browser.pulse import outline

TRAINING = """from micrograd.engine import Value
w = Value(3.0)
for step in range(STEPS):
    loss = w * w
    w.grad = 0
    loss.backward()
    w.data -= 0.2 * w.grad
"""
PLOTS = """
import numpy as np, matplotlib as mpl, matplotlib.pyplot as plt, seaborn as sns
import matplotlib.patches as patches
from matplotlib import animation, cm
from matplotlib.colors import ListedColormap
from matplotlib.pyplot import *
from mpl_toolkits.mplot3d import Axes3D
fig, (a, b, c) = plt.subplots(1, 3)
fig, ((a, b), (c, d)) = plt.subplots(nrows=2, ncols=2, figsize=(4, 4))
line, = plt.plot([1, 2])
first, *rest = plot([1])
with plt.style.context("ggplot"):
    a.add_patch(patches.Circle((0, 0), 1))
plt.rcParams["font.size"] += 1
low, high = a.get_xlim()
a.plot(np.linspace(low, high * 2), -low + np.ones(3), label=f"{max(low, 0):.2f}")
for bar in a.bar([1, 2], [3, 4]):
    a.text(bar.get_x() + bar.get_width() / 2, round(bar.get_height(), 1), "")
class Arrow(patches.FancyArrowPatch):
    def __init__(self):
        super().__init__((0, 0), (1, 1))
        self.set_color("red")
Arrow()
"""


def cells(*sources):
    return "".join(f"# %%\n{source}\n" for source in sources)


def kinds(result):
    return [
        (note["severity"], note["kind"], note["line"]) for note in result["notes"] if note["kind"]
    ]


def test_no_plotting_call_ends_a_cell_and_that_is_said_once(job):
    video = "from IPython.display import HTML\nHTML(animation.FuncAnimation(fig, id).to_jshtml())"
    result = job("program", cells(PLOTS, video, "plt.plot([1])"))
    assert kinds(result) == []
    assert result["output"] == "Plots are not drawn in the playground.\n"


def test_what_a_program_computes_does_not_depend_on_plots_being_drawn(job):
    text = """
import numpy as np, matplotlib.pyplot as plt
print(plt.subplots(3, 4)[1].shape, len([*zip(range(99), plt.subplots(1, 12)[1].flat)]))
print(len([*zip(range(99), plt.cm.viridis(np.linspace(0, 1, 15)))]))
n, bins, _ = plt.hist([1, 2, 2, 5], bins=2)
print(*n, *bins)
"""
    assert job("program", text)["output"].split("\n")[1:4] == ["(3, 4) 12", "15", "3 1 1.0 3.0 5.0"]


def test_a_number_that_only_a_plot_has_ends_its_cell_with_that_reason(job):
    limits = "import numpy as np, matplotlib.pyplot as plt\nlow, high = plt.gca().get_xlim()"
    grid = "xs = np.linspace(low, high, 5)\nplt.plot(np.array([x + 1 for x in xs]))\nprint('on')"
    result = job("program", cells(limits, grid, "np.arange(low, high, 0.1)", "print('last')"))
    assert result["output"].split()[-1] == "last" and "on\n" in result["output"]
    (note,) = (each for each in result["notes"] if each["severity"] == "problem")
    assert "would come from a plot" in note["message"]


def test_a_cell_goes_on_after_a_missing_import_and_its_users_get_one_note(job):
    first = "import absent as torch, math\nfrom sklearn.datasets import load_iris, make_moons"
    uses = ["torch.ones(1)", "load_iris()", "print(make_moons(4)[0].shape, math.e > 2)", "typo"]
    guarded = "try:\n    import absent\nexcept ImportError:\n    print('without')"
    result = job("program", cells(first, *uses, guarded))
    missing = [("note", "ModuleNotFoundError", line) for line in (2, 3)]
    assert kinds(result) == [*missing, ("problem", "NameError", 11)]
    assert "(4, 2) True" in result["output"] and "without" in result["output"]
    assert "2 cells stopped" in (said := result["notes"][2]["message"]) and "make_moons" in said


@pytest.mark.parametrize("module", ["absent", "sklearn.svm"])
def test_a_scripts_missing_import_says_what_there_is(job, module):
    (note,) = job("program", f"import {module}")["notes"]
    assert module in note["message"] and "has Python's own library, NumPy" in note["message"]


def test_each_way_to_show_a_drawing_gives_it_with_its_line(job):
    make = "import graphviz\ndef dot(x):\n    g = graphviz.Digraph(); g.node(x); return g"
    shown = ["dot('a')", "display(dot('b'))", "dot('c').render('out/c', view=True);"]
    shown += ["dot('d').view();", "dot('e').pipe(format='png');", "graphviz.Source('graph {f}')"]
    result = job("program", cells(make, *shown, "dot('hidden');", "6 * 7"))
    assert [each["line"] for each in result["drawings"]] == [6, 8, 10, 12, 14, 16]
    assert (result["notes"], result["output"]) == ([], "42\n")
    first = {key: result["drawings"][0][key] for key in ("source", "engine")}
    assert ">a</text>" in json.loads(answer(json.dumps({"job": "drawing", **first})))["svg"]


def test_a_pasted_cell_that_ends_in_a_drawing_shows_it_beside_our_page(job):
    text = "from autograd import Value, draw\ny = Value(2.0).tanh()\ny.backward()\ndraw(y)"
    result = job("program", text)
    assert [each["line"] for each in result["drawings"]] == [4] and result["page"]


def test_a_huge_drawing_is_refused():
    request = {"job": "drawing", "source": "graph {" + "a\n" * 3001 + "}", "engine": "dot"}
    assert "up to 3,000" in json.loads(answer(json.dumps(request)))["refusal"]


@pytest.mark.parametrize("warm_up", ["1 / 0", "Value(1.0) / Value(0.0)", "Value(0.0) ** -1"])
def test_a_warm_up_that_divides_by_zero_is_named_and_the_training_runs(job, warm_up):
    start = "from micrograd.engine import Value\n(Value(1.0) * 2).backward()"
    result = job("program", cells(start, warm_up, TRAINING.replace("STEPS", "30")))
    assert ("problem", "ZeroDivisionError", 5) in kinds(result) and '"length":30' in result["page"]


def test_check_gives_a_syntax_error_its_line(job):
    for text in (
        "class Value:\n    x = 1\n    def __add__(a, b)\n",
        "x = 1\n\nclass Value\n  pass",
    ):
        assert kinds(job("check", text)) == [("problem", "SyntaxError", 3)]


HOST = """
import json, os, signal, types
told = []
host = sys.modules["playground_host"] = types.SimpleNamespace(stop=False, memory=0)
host.wants_to_stop, host.bytes_in_use = lambda: host.stop, lambda: host.memory
host.tell = lambda news: print(news) if "curve" in news else None
host.beat = lambda: os.kill(os.getpid(), signal.SIGUSR1)
"""


@pytest.mark.skipif(os.name != "posix", reason="it needs SIGUSR1")
@pytest.mark.parametrize(("change", "stopped"), [("stop = True", True), ("memory = 2e9", False)])
def test_a_run_that_is_stopped_or_out_of_memory_gets_its_page(job, change, stopped):
    ends = f"    if step == 19:\n        host.{change}\n        host.beat()"
    endless = TRAINING.replace("STEPS", "10**9") + ends
    result = job("program", cells("import playground_host as host", endless, "print('on')"), HOST)
    assert result["stopped"] is stopped and '"length":20' in result["page"]
    assert kinds(result) == [("problem", "MemoryError", 13)] * (not stopped)
    points = json.loads(result["output"])["curve"]["points"]
    assert points == [[n + 1, pytest.approx(9 * 0.6 ** (2 * n))] for n in range(20)]


def test_the_growing_curve_is_short_and_keeps_its_spikes():
    losses = [1.0] * 100_000
    losses[777], losses[50_001] = 9.0, -1.0
    points = outline(losses)
    assert len(points) < 410 and {(778, 9), (50_002, -1), (100_000, 1)} <= {*points}
