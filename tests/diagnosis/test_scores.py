"""Each expected score is worked out by hand from the rules in docs/marking.md."""

import pytest
from handins import RIGHT, WRONG
from styles import FORWARD_ONLY, edited, load

from autograd import check

NO_PASS = edited(RIGHT, "def backward(self):", "def unused(self, a, b):")
WRONG_PRODUCT = edited(RIGHT, "self.grad += other.data * out.grad", "self.grad += out.grad")
EXTRAS = """
    def square(self): return self * self
    def double(self): return self + self
"""


def score(source, require=""):
    return check(load(source), require).score


def test_only_the_required_operations_count():
    assert score(WRONG, "+,*,tanh") == score(WRONG + EXTRAS, "+,*,tanh") == (2.5 + 2) / 5
    assert (score(WRONG, "+,*"), check(load(WRONG), "+,*").status) == (1, "faulty")


@pytest.mark.parametrize("require", ["", "tanh", "+,*,tanh", "+,*,tanh,log,**,-,/,neg"])
def test_no_backward_pass_costs_a_third_or_more_and_ranks_below_one_slip(require):
    wrong_value = edited(RIGHT, "math.tanh(", "math.sin(")
    assert score(NO_PASS, require) <= 0.667
    assert score(NO_PASS, require) < score(wrong_value, require) < score(WRONG, require) < 1


@pytest.mark.parametrize(
    ("source", "require", "expected"),
    [
        (WRONG, "+,*,tanh:2,backward:6", 9 / 10),
        (WRONG, "+ = 0.5; Tanh=1.5; backward()=0", 1.25 / 2),
        (RIGHT, "+,relu:3,backward:1", 2 / 5),
        (FORWARD_ONLY, "+,*", 1 / 4),
        (WRONG_PRODUCT, "*,neg,backward:2", 3.5 / 4),  # neg is built on *, which has paid
        (WRONG_PRODUCT, "+,neg,backward:2", 3.5 / 4),  # here neg has to pay
    ],
)
def test_weights(source, require, expected):
    assert score(source, require) == expected


@pytest.mark.parametrize("require", ["tanh:-1", "tanh:x", "tanh:", "2", "tanh:0,backward:0"])
def test_a_weight_that_makes_no_sense_is_refused(require):
    with pytest.raises(ValueError, match="weight"):
        score(RIGHT, require)
