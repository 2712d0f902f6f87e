import math

import numpy as np
import pytest
from graphs import exact_derivative, random_program, run

from autograd import (
    Value,
    cos,
    exp,
    grad,
    gradients,
    hessian,
    jacobian,
    jvp,
    primitive,
    relu,
    sin,
    sqrt,
    tanh,
    where,
)


@pytest.mark.parametrize("seed", range(40))
def test_forward_mode_agrees_with_reverse_mode(seed):
    program, point = random_program(seed)
    direction = np.random.default_rng(seed).normal(size=3)
    _, forward = jvp(lambda xs: run(program, xs), point, direction)
    assert forward == pytest.approx(grad(lambda xs: run(program, xs))(point) @ direction)


@pytest.mark.parametrize("seed", range(25))
def test_hessians_agree_with_mpmath(seed):
    program, point = random_program(seed, inputs=2)
    xx, xy, yy = (exact_derivative(program, point, order) for order in [(2, 0), (1, 1), (0, 2)])
    found = hessian(lambda xs: run(program, xs))(point)
    np.testing.assert_allclose(found, [[xx, xy], [xy, yy]], rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("seed", range(150))
def test_gradients_agree_with_backward_among_nans_and_closed_gates(seed):
    program, point = random_program(seed, smooth=False)
    inputs = [Value(x) for x in point]
    root = run(program, inputs)
    as_graph = [each.data for each in gradients(root, inputs)]
    assert [x.grad for x in inputs] == [0, 0, 0]
    root.backward()
    assert as_graph == pytest.approx([x.grad for x in inputs], nan_ok=True)


def test_higher_derivatives_at_awkward_points():
    assert grad(grad(lambda x: x * sqrt(relu(x))))(-1) == 0
    assert grad(grad(lambda x: where(x, sqrt(x), x * x)))(-1) == 2
    assert grad(grad(grad(tanh)))(0) == -2
    assert hessian(lambda p: p[0] ** p[1])([2, 0])[0, 1] == 0.5


def test_nested_derivatives_do_not_confuse_their_variables():
    assert grad(lambda x: x * grad(lambda y: x * y)(2.0))(3.0) == 6
    assert grad(lambda x: x * grad(lambda y: x + y)(x))(3.0) == 1
    assert grad(lambda x: jvp(lambda y: y**3, x, 1)[1])(2.0) == 12


def test_results_are_floats_and_arrays():
    assert type(grad(exp)(0)) is float
    assert grad(lambda x: 5.0)(1.0) == 0
    found = jacobian(lambda p: [p[0] * p[1], p[0], 7])((3, 5))
    assert found.dtype == float
    assert found.tolist() == [[5, 3], [1, 0], [0, 0]]


def test_a_changed_operand_is_refused():
    w, x = Value(3), Value(2)
    y = w * x
    w.data += 10
    with pytest.raises(RuntimeError, match="has changed"):
        gradients(y, [x])


def test_grad_points_to_jacobian_for_several_outputs():
    with pytest.raises(TypeError, match="use jacobian"):
        grad(lambda p: p)([1, 2])


def test_a_primitive_has_higher_derivatives():
    cube = primitive("cube", lambda x: x**3, lambda x: 3 * x**2)
    assert (cube(2), grad(cube)(2), grad(grad(cube))(2), jvp(cube, 2, 1)) == (8, 12, 12, (8, 12))
    area = primitive("area", lambda a, b: a * b, lambda a, b: (b, a))
    assert hessian(lambda p: area(*p))([2, 3]).tolist() == [[0, 1], [1, 0]]


def test_a_primitive_on_floats_alone_says_that_it_has_no_second_derivative():
    sinh = primitive("sinh", math.sinh, math.cosh)
    assert grad(sinh)(1.0) == math.cosh(1)
    with pytest.raises(NotImplementedError, match="'sinh' cannot be differentiated twice"):
        grad(grad(sinh))(1.0)


def test_a_primitive_needs_a_partial_for_each_operand():
    with pytest.raises(ValueError, match="given 2 operands"):
        primitive("area", lambda a, b: a * b, lambda a, b: b)(Value(1), 2)


def test_partials_that_compare_for_equality_still_give_the_first_derivative():
    sinc = primitive(
        "sinc",
        lambda x: 1.0 if x == 0 else math.sin(x) / x,
        lambda x: 0.0 if x == 0 else (x * cos(x) - sin(x)) / x**2,
    )
    assert grad(sinc)(0.0) == 0
