"""Each threshold of a verdict on a run, from both sides, and the table that orders the checks."""

import math

import pytest

import nn
from autograd import Value
from autograd.analysis.runs.watcher import Watcher
from autograd.diagnosis.runs.evidence import Evidence
from autograd.diagnosis.runs.layers import _flat_units
from autograd.diagnosis.table import TABLE, examine_run, new_watcher


def recorded(train, watcher=None):
    watcher = watcher or new_watcher()
    with watcher.listening(), watcher.recorder.recording():
        train()
    tracks = watcher.chosen_tracks()
    return Evidence(tracks[0], tracks)


def along(path, watcher=None, loss_of=lambda w: w**2):
    """A run on a loss, which is w² unless one is given, in which w takes these values."""
    w = Value(path[0])

    def train():
        for w.data in path:
            loss = loss_of(w)
            w.grad = 0.0
            loss.backward()

    return recorded(train, watcher)


def falling(losses):
    """A run whose losses are these, times 1e-4 so that no step is long."""
    return along([0.01 * math.sqrt(loss) for loss in losses])


def sinking(times):
    """A loss of three samples that is never above 0, and ends at this multiple of its start."""
    path = [times ** (n / 6) for n in range(4)]
    return along(path, loss_of=lambda w: -sum((w * x) ** 2 for x in (1, 2, 3)))


def dropping(end):
    """A loss that can have either sign, and goes from −1 to this in equal steps."""
    return along([-2 + (end + 1) * n / 3 for n in range(4)], loss_of=lambda w: w + 1)


def settling(rate, steps=20, size=1.0, offset=0.0):
    """A line is fitted to three points. At the rate 0.75 / size², one step finds the slope."""
    w, b = Value(0.0), Value(0.0)

    def loss():
        errors = (w * (x * size) + b - 3 * x - offset for x in (-1, 0, 1))
        return sum(error**2 for error in errors) / 3

    return descent(loss, [w, b], rate, steps)


def validated(held_out):
    run = falling([0.5**n for n in range(len(held_out))])
    run.track.validation = held_out
    return run


def descent(loss_of, weights, rate, steps):
    def train():
        for _ in range(steps):
            loss = loss_of()
            for w in weights:
                w.grad = 0.0
            loss.backward()
            for w in weights:
                w.data -= rate * w.grad

    return recorded(train)


def tanh_output(targets):
    model = nn.MLP(1, [2, 1], activation="tanh", init=1.0, seed=0)

    def loss():
        return sum((model([n / 4]).tanh() - y) ** 2 for n, y in enumerate(targets))

    return descent(loss, model.parameters(), 0.02, 4)


def one_step_each(models):
    def train():
        for seed in range(models):
            model = nn.MLP(2, [12, 1], activation="tanh", seed=seed)
            loss = (model([1.0, 0.5]) - 2) ** 2
            loss.backward()
            for p in model.parameters():
                p.data -= 0.1 * p.grad

    return recorded(train)


def kinds(run):
    return [each.fact.kind for each in examine_run(run)]


# By threshold: the finding, a run that depends on x, an x that gives the finding, and one that
# does not.
EDGES = {
    "TOO_SMALL": ("stalled", lambda x: settling(x, steps=20), 0.0005, 0.003),
    "LONG": ("stalled", lambda x: settling(0.0006, steps=x), 100, 99),
    "FEWEST_STEPS_FOR_TRIALS": ("stalled", lambda x: settling(1e-6, steps=x), 5, 4),
    "POOR": ("plateau", lambda x: settling(0.05, steps=x), 11, 12),
    "LARGE_INPUT": ("scale", lambda x: settling(0.005, size=x * 1.5**0.5, offset=3), 10.1, 9.9),
    "SMALL_INPUT": ("scale", lambda x: settling(0.1, size=x * 1.5**0.5), 0.029, 0.031),
    "OVERFITTED": ("overfitting", lambda x: validated([2, 1] + [x] * 10), 1.11, 1.09),
    "FEWEST_FOR_OVERFITTING": ("overfitting", lambda x: validated([1] + [2] * (x - 1)), 10, 9),
    "NEARLY_IN_REACH": ("loss", lambda x: tanh_output([0.5, 0.2, x, x]), 1.06, 1.04),
    "MANY_TARGETS": ("loss", lambda x: tanh_output([0.5] * (x - 1) + [1.5]), 4, 5),
    "FAR_TARGET": ("loss", lambda x: tanh_output([0.5] * 4 + [x]), 2.1, 1.9),
    "FAR_BELOW": ("loss", sinking, 3.1, 2.9),
    "WITHOUT_END": ("loss", dropping, -1.1e6, -0.9e6),
    "MANY_MODELS": ("frozen", one_step_each, 5, 4),
    "FEWEST_STEPS": ("frozen", lambda x: along([1.0] * x), 3, 2),
}


@pytest.mark.parametrize(("kind", "run_at", "inside", "outside"), EDGES.values(), ids=EDGES)
def test_a_finding_begins_at_its_threshold(kind, run_at, inside, outside):
    assert kinds(run_at(inside))[0] == kind and kind not in kinds(run_at(outside))


def test_twenty_models_with_one_step_each_are_a_problem_and_fewer_are_a_note():
    assert [examine_run(one_step_each(n))[0].problem for n in (20, 19)] == [True, False]


def test_a_run_has_learnt_nothing_above_four_fifths_of_a_constants_loss():
    # Each step leaves 1 − 4/3 × rate of the slope's error, and the loss has its square.
    shares = [settling(0.01, steps) for steps in (8, 9)]
    assert [run.unexplained for run in shares] == pytest.approx(
        [(1 - 0.04 / 3) ** n for n in (16, 18)]
    )
    assert [run.learnt_nothing for run in shares] == [True, False]


def test_a_loss_below_zero_has_learnt_once_it_falls_by_a_twentieth():
    assert [dropping(end).learnt_nothing for end in (-1.04, -1.06)] == [True, False]


@pytest.mark.parametrize(
    ("name", "steep", "flat"), [("tanh", 4.1, 4.2), ("sigmoid", 8.2, 8.4), ("erf", 2.6, 2.7)]
)
def test_a_unit_is_flat_below_a_thousandth_of_its_steepest_slope(name, steep, flat):
    w = Value(0.5)
    run = descent(lambda: (getattr(w * 1.0, name)() - 0.1) ** 2, [w], 0.1, 3)
    shares = [len(_flat_units(run, [s])) for s in (steep, -steep, flat, -flat)]
    assert shares == [0, 0, 1, 1]


def test_a_row_of_the_table_explains_only_rows_below_it():
    for n, row in enumerate(TABLE):
        below = {each.name for each in TABLE[n + 1 :] if type(each) is type(row)}
        assert below.issuperset(row.explains), row.name


def test_the_recorder_keeps_unread_what_it_is_told_of_each_pass():
    watcher = Watcher(
        lambda graph: ["first", graph.values[-1].data], lambda graph: ["broken"], lambda graph: []
    )
    track = along([3.0, 2.0, math.inf], watcher).track
    assert (track.first.facts, track.broken[::2]) == (["first", 9], (2, ["broken"]))


def test_a_second_fit_continues_the_run_with_its_own_fixed_weights():
    model, X, y = nn.MLP(1, [1], seed=0), [[0], [1]], [1, 3]
    w, b = model.parameters()

    def train():
        for b.data in (0.25, 0.5):
            nn.fit(model, X, y, optimizer=nn.SGD([w], lr=0.1), epochs=2)

    run = recorded(train)
    assert [frame.weights[1] for frame in run.frames] == [0.25, 0.25, 0.5, 0.5]
