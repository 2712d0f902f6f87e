import pytest

from autograd import Value
from nn import MLP, SGD, Adam, AdamW, fit

# Five steps on w⁴ from w = 1.5, by the optimizers of PyTorch 2.13 in float64.
CASES = [
    (SGD, {}, 1.4359579613629299),
    (SGD, {"lr": 0.01, "momentum": 0.9, "weight_decay": 0.1}, 0.36259336406435366),
    (SGD, {"lr": 0.01, "momentum": 0.5, "dampening": 0.2}, 0.894085856616219),
    (SGD, {"lr": 0.01, "momentum": 0.9, "nesterov": True}, 0.36100118685264376),
    (Adam, {}, 1.4950008756995814),
    (Adam, {"lr": 0.1, "betas": (0.8, 0.9), "eps": 0.01, "weight_decay": 0.5}, 1.0190544812166307),
    (AdamW, {"lr": 0.1}, 1.0122471530231874),
]


@pytest.mark.parametrize(("optimizer", "settings", "expected"), CASES)
def test_the_update_rules_are_pytorchs(optimizer, settings, expected):
    w = Value(1.5)
    optimizer = optimizer([w], **settings)
    for _ in range(5):
        optimizer.zero_grad()
        (w**4).backward()
        optimizer.step()
    assert w.data == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    "make",
    [lambda w: SGD([]), lambda w: SGD([w], lr=-1), lambda w: Adam([w], betas=(0.9, 1.0))],
)
def test_impossible_settings_are_refused(make):
    with pytest.raises(ValueError):
        make(Value(1.0))


@pytest.mark.parametrize(("optimizer", "settings"), [(Adam, {}), (SGD, {"momentum": 0.9})])
def test_a_weight_added_after_a_step_gets_no_other_weights_momentum(optimizer, settings):
    model = MLP(1, [1], seed=0)
    first, second = model.parameters()
    descent = optimizer([first], **settings)
    descent.step()
    descent.params.append(second)
    with pytest.raises(ValueError, match="params have gone from 1 to 2"):
        descent.step()
    with pytest.raises(ValueError, match="params have gone from 1 to 2"):
        fit(model, [[1], [2]], [1, 0], optimizer=descent)
