"""What `watch` makes of a run whose first pass does not tell the whole story."""

import math
import random
import runpy

import pytest
from styles import LECTURE

from autograd import Value, watch
from autograd.display.text import alarm
from nn import MLP

RIGHT_RULE = "(1 - out.data**2) * out.grad"
# The input of tanh starts at 0.21, and has to pass 1 on its way to atanh(0.95) = 1.83.
LOOP = """
w = Value(0.3)
for step in range(60):
    s = w * Value(0.7)
    inputs.append(s.data)
    error = s.tanh() + Value(-0.95)
    loss = error * error
    w.grad = 0.0
    loss.backward()
    w.data -= 0.5 * w.grad
"""


def watched(rule, folder):
    assert LECTURE.count(RIGHT_RULE) == 1
    (program := folder / "train.py").write_text(LECTURE.replace(RIGHT_RULE, rule) + LOOP)
    with watch() as run:
        inputs = runpy.run_path(str(program), {"inputs": []})["inputs"]
    assert len(run.loss) == 60
    return run, inputs


def test_a_rule_that_goes_wrong_only_later_is_found_at_that_step(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(alarm, "PATIENCE", 0)
    run, inputs = watched("(1 - out.data**2 if self.data < 1 else 1.0) * out.grad", tmp_path)
    step = next(n for n, s in enumerate(inputs, 1) if s >= 1)
    (problem,) = [each for each in run.findings if each.severity == "problem"]
    assert (problem.kind, problem.step) == ("engine", step) and step > 5
    assert f"should be {1 - math.tanh(inputs[step - 1]) ** 2:.4g}, but is 1" in problem.message
    assert f"at step {step + 1}: this is already certain" in capsys.readouterr().err
    assert "The rule for tanh is wrong" in run.save(tmp_path / "run.html").read_text("utf-8")


@pytest.mark.parametrize("rule", [RIGHT_RULE, f"max(-0.1, min(0.1, {RIGHT_RULE}))"])
def test_a_rule_that_is_right_or_clips_is_never_accused(rule, tmp_path):
    run, _ = watched(rule, tmp_path)
    assert [each for each in run.findings if each.severity == "problem"] == []


def test_momentum_that_is_kept_in_the_gradients_is_copied_by_the_experiments():
    def findings(keeps_it_in_grad):
        rng, model = random.Random(1), MLP(2, [8, 1], activation="tanh", init=0.5, seed=1)
        X = [[rng.uniform(-1, 1), rng.uniform(-1, 1)] for _ in range(20)]
        speeds = dict.fromkeys(model.parameters(), 0.0)
        with watch() as run:
            for _ in range(40):
                loss = sum((model(x) - math.copysign(1, x[0] * x[1])) ** 2 for x in X) / 20
                for p in speeds:
                    p.grad *= 0.9 if keeps_it_in_grad else 0.0
                loss.backward()
                for p in speeds:
                    speeds[p] = p.grad if keeps_it_in_grad else 0.9 * speeds[p] + p.grad
                    p.data -= 0.01 * speeds[p]
        return [each.message for each in run.findings]

    (note,) = findings(keeps_it_in_grad=False)
    assert "With a rate of" in note
    assert findings(keeps_it_in_grad=True) == [note]


def test_a_run_that_is_interrupted_is_not_said_to_have_failed():
    w = Value(0.0)
    with pytest.raises(KeyboardInterrupt), watch() as run:
        for step in range(1000):
            loss = sum((w * x - 3 * x) ** 2 for x in (-1.0, 0.5, 1.0))
            w.grad = 0.0
            loss.backward()
            w.data -= 0.005 * w.grad
            if step == 8:
                raise KeyboardInterrupt
    assert list(run.findings) == []
    assert "stopped while its loss was still high" in repr(run.findings)
