"""The references of the operators that come from Paddle, against exact arithmetic and mpmath."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from opconform import Backend
from opconform.core.case import Source
from opconform.ops.draft import InputDraft
from opconform.ops.laws import Normal
from opconform.ops.registry import get_operator
from support.in_process import results_of


def reference(op):
    return get_operator(op).reference


@pytest.mark.parametrize("delta", [0.5, 1.3])
def test_huber_loss(delta):
    x, y = np.random.default_rng(0).uniform(-2, 2, (2, 200))
    for out, residual, a, b in zip(*reference("huber_loss")(x, y, delta=delta), x, y, strict=True):
        r, d = Fraction(b) - Fraction(a), Fraction(delta)
        assert residual == float(r)
        assert out == pytest.approx(float(r * r / 2 if abs(r) <= d else d * (abs(r) - d / 2)), rel=1e-15)


@pytest.mark.parametrize("scale", [1, 1e-5, 1e100])
def test_norm(scale):
    x = np.random.default_rng(0).normal(0, scale, (50, 3))
    out, length = reference("norm")(x, axis=0, epsilon=1e-8)
    with mpmath.workdps(50):
        for column in range(3):
            exact = mpmath.sqrt(mpmath.fsum(x[:, column].tolist(), squared=True) + 1e-8)
            assert length[0, column] == pytest.approx(float(exact), rel=1e-15)
            assert out[:, column] == pytest.approx([float(value / exact) for value in x[:, column]], rel=1e-15)


def test_concat():
    joined = reference("concat")(np.array([[1], [2]]), np.zeros((2, 0), int), np.array([[3, 4], [5, 6]]), axis=-1)
    assert joined.tolist() == [[1, 3, 4], [2, 5, 6]]


@pytest.mark.parametrize("value", [0.0, 5e-324, 1.7e308, math.inf, -math.inf, math.nan])
def test_the_tests_for_nan_and_infinity(value):
    x = np.array([1.0, value])
    for each, whole, test in [("isinf", "has_inf", math.isinf), ("isnan", "has_nan", math.isnan)]:
        assert reference(each)(x).tolist() == [False, test(value)]
        assert reference(whole)(x) == test(value)
    assert reference("isfinite")(x).tolist() == [True, math.isfinite(value)]
    assert reference("all_finite")(x) == math.isfinite(value)
    assert reference("isinf")(x, detect_negative=0)[1] == (value == math.inf)


@pytest.mark.parametrize(("mean", "std", "a", "b"), [(0, 1, -2, 2), (8, 1, -2, 2), (-40, 1, -2, 2), (0, 30, 0.25, 0.5)])
def test_the_truncated_normal_law(mean, std, a, b):
    law, values = Normal((), mean, std, a, b), np.linspace(a, b, 41)
    with mpmath.workdps(500):
        low, high, *levels = (mpmath.ncdf(value, mean, std) for value in [a, b, *values.tolist()])
        exact = [float((level - low) / (high - low)) for level in levels]
    assert law.cdf(values) == pytest.approx(exact, abs=1e-12)
    levels = np.array([1e-5, 0.1, 0.5, 0.9, 1 - 1e-5])
    assert law.cdf(law.quantile(levels)) == pytest.approx(levels, abs=1e-11)


class HuberInItsOwnDtype(Backend):
    def forward(self, call):
        residual, delta = call.inputs[1] - call.inputs[0], call.dtype.type(call.attrs["delta"])
        inner = np.minimum(abs(residual), delta)
        return [inner / 2 * inner + delta * (abs(residual) - inner), residual]

    def backward(self, call, cotangents, wrt):
        residual, delta = call.inputs[1] - call.inputs[0], call.dtype.type(call.attrs["delta"])
        dy = cotangents[0] * residual * (delta / np.maximum(abs(residual), delta))
        return [-dy, dy]


@pytest.mark.parametrize(("dtype", "delta"), [("float16", 0.001), ("float32", 0.5)])
def test_huber_loss_may_add_two_subnormal_parts_and_scale_its_gradient(dtype, delta):
    inputs = dict.fromkeys("xy", InputDraft(Source("normal", (0, 3 * delta))))
    results = results_of(HuberInItsOwnDtype(), "huber_loss", dtype, shape=(999,), inputs=inputs, attrs={"delta": delta})
    assert [(it.status, it.unjudged) for it in results] == [("pass", 0), ("pass", 0)]


def test_a_negative_delta_defines_no_loss():
    output, gradient = results_of(HuberInItsOwnDtype(), "huber_loss", shape=(9,), attrs={"delta": -1})
    assert (output.status, output.judged, output.unjudged, gradient.status) == ("pass", 9, 9, "skip")


class NormByItsStoredLength(Backend):
    def forward(self, call):
        (x,) = call.inputs
        with np.errstate(over="ignore"):
            length = np.linalg.norm(x.astype(np.float32), axis=-1, keepdims=True).astype(x.dtype)
        return [x / length, length]


def test_norm_may_divide_by_a_stored_length_that_overflowed():
    inputs = {"x": InputDraft(Source("values", (60_000, 60_000, 300, 400)))}
    (result,) = results_of(NormByItsStoredLength(), "norm", "float16", shape=(2, 2), inputs=inputs, grad=False)
    assert (result.status, result.judged, result.unjudged) == ("pass", 4, 2)
