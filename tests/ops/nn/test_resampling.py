from math import inf, nan

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from opconform.core.numerics import Numerics
from opconform.expected.drawn_case import InvalidCase
from opconform.expected.gradients import chain_rule_gradients
from support.nn_cases import expectations, judged, trial_of, unjudged

RAMP = {"x": [1, 2, 3, 4]}
CROP = "tf_crop_and_resize"


def test_a_crop_applies_to_an_axis_that_keeps_its_length():
    attrs = {"roi": [0, 0, 0, 0, 1, 1, 1, 0.5], "sizes": [1, 1, 1, 4], "coordinate_transformation_mode": CROP}
    got = judged("resize", {"x": [[[[1, 2, 3, 4]]]]}, "float32", mode="linear", **attrs)
    assert got.ravel().tolist() == [1, 1.5, 2, 2.5]


@pytest.mark.parametrize(
    ("transformation", "attrs", "right"),
    [
        ("half_pixel", {"scales": [0.625]}, [1.3, 2.9]),
        ("half_pixel_symmetric", {"scales": [0.625]}, [1.7, 3.3]),
        ("asymmetric", {"scales": [0.625]}, [1, 2.6]),
        ("half_pixel", {"sizes": [1]}, [2.5]),
        ("pytorch_half_pixel", {"sizes": [1]}, [1]),
        ("align_corners", {"sizes": [3]}, [1, 2.5, 4]),
        (CROP, {"sizes": [3], "roi": [0.5, 1.25], "extrapolation_value": 9}, [2.5, 3.625, 9]),
        ("half_pixel", {"sizes": [2], "antialias": 1}, [13 / 8, 27 / 8]),
        ("half_pixel", {"sizes": [2], "antialias": 1, "exclude_outside": 1}, [12 / 7, 23 / 7]),
    ],
)
def test_linear_resize_of_a_ramp(transformation, attrs, right):
    assert_allclose(
        judged("resize", RAMP, mode="linear", coordinate_transformation_mode=transformation, **attrs), right
    )


@pytest.mark.parametrize(
    ("rounding", "right"),
    [
        ("round_prefer_floor", [1, 1, 1, 2]),
        ("round_prefer_ceil", [1, 1, 2, 2]),
        ("floor", [1] * 4),
        ("ceil", [1, 2, 2, 2]),
    ],
)
def test_exact_ties_are_judged(rounding, right):
    got = judged("resize", RAMP, scales=[4], coordinate_transformation_mode="asymmetric", nearest_mode=rounding)
    assert got[:4].tolist() == right


def test_a_tie_that_float32_could_miss_is_not_judged():
    attrs = {"scales": [3], "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    assert unjudged("resize", {"x": [1, 2]}, **attrs) == [False, False, False, True, False, False]


def test_cubic_resize_with_a_of_minus_a_half_reproduces_a_parabola():
    got = judged("resize", {"x": np.arange(9) ** 2}, mode="cubic", cubic_coeff_a=-0.5, sizes=[27])
    assert_allclose(got[6:-6], ((np.arange(6, 21) + 0.5) / 3 - 0.5) ** 2)


@pytest.mark.parametrize(("policy", "shape"), [("stretch", (3, 4)), ("not_larger", (3, 4)), ("not_smaller", (3, 5))])
def test_aspect_ratio_rounds_halves_up(policy, shape):
    got = judged("resize", {"x": np.zeros((5, 8))}, mode="linear", sizes=[3, 4], keep_aspect_ratio_policy=policy)
    assert got.shape == shape


def test_integers_are_judged_only_where_nothing_is_rounded():
    attrs = {"mode": "linear", "scales": [2], "coordinate_transformation_mode": "asymmetric"}
    assert unjudged("resize", {"x": [0, 2, 3]}, "uint8", **attrs) == [False, False, False, True, False, False]
    assert judged("resize", {"x": [2**53 + 1]}, "int64", sizes=[2]).tolist() == [2**53 + 1] * 2


@pytest.mark.parametrize(
    ("padding", "aligned", "scipy_mode"),
    [
        ("zeros", 0, "grid-constant"),
        ("border", 1, "nearest"),
        ("reflection", 0, "reflect"),
        ("reflection", 1, "mirror"),
    ],
)
def test_grid_sample_agrees_with_scipy(padding, aligned, scipy_mode):
    rng = np.random.default_rng(0)
    x, grid = rng.normal(size=(1, 1, 3, 4, 5)), rng.uniform(-1.9, 1.9, (1, 3, 4, 5, 3))
    lengths = np.array([3, 4, 5])
    at = grid[0, ..., ::-1] * (lengths - aligned) / 2 + (lengths - 1) / 2
    right = ndimage.map_coordinates(x[0, 0], np.moveaxis(at, -1, 0), order=1, mode=scipy_mode)
    got = judged("grid_sample", {"x": x, "grid": grid}, padding_mode=padding, align_corners=aligned)
    assert_allclose(got[0, 0], right, atol=1e-13)


def sampled(*positions, x=(1, 2, 3, 4)):
    return {"x": [[x]], "grid": np.reshape(positions, (1, -1, 1))}


def test_grid_sample_rounds_ties_to_even():
    assert judged("grid_sample", sampled(-0.5, 0, 0.5), mode="nearest").ravel().tolist() == [1, 3, 3]


@pytest.mark.parametrize(("padding", "right"), [("zeros", [0, 0, 0]), ("border", [4, 4, 1])])
def test_grid_sample_far_outside(padding, right):
    (out,) = expectations("grid_sample", sampled(1e8, 1e20, -1e20), "float32", padding_mode=padding)
    assert out.values.ravel().tolist() == right
    assert out.allowance.max() < 1e-4


def test_grid_sample_is_silent_on_positions_that_are_not_finite():
    assert unjudged("grid_sample", sampled(nan, 0.3, inf)) == [True, False, True]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "cause"),
    [
        ("resize", RAMP, {}, "exactly one of scales and sizes"),
        ("resize", RAMP, {"scales": [1, 2]}, "one entry for each of 1 axes"),
        ("resize", RAMP, {"scales": [0]}, "must be positive"),
        ("resize", RAMP, {"sizes": [2], "coordinate_transformation_mode": CROP}, "roi must have"),
        ("resize", {"x": np.zeros(0)}, {"sizes": [2]}, "from 0 to 2"),
        ("grid_sample", {"x": np.ones((1, 1, 2)), "grid": np.ones((1, 2, 2))}, {}, "grid must have shape"),
    ],
)
def test_a_refusal_names_the_cause(op, inputs, attrs, cause):
    with pytest.raises(InvalidCase, match=cause):
        expectations(op, inputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("grid_sample", {"x": [[[1, 2, 3, 4, 5]]], "grid": [[[-0.6]]]}, {"mode": "nearest"}),
        ("resize", {"x": [1, 2, 3, 4, 5, 6]}, {"sizes": [1]}),
    ],
)
def test_neither_neighbour_of_a_doubtful_tie_has_its_gradient_judged(op, inputs, attrs):
    gradient = trial_of(op, inputs, "float32", **attrs).cached(chain_rule_gradients, Numerics()).arrays[0]
    tied, far = ([0, 1], 4) if op == "grid_sample" else ([2, 3], 0)
    assert np.isinf(gradient.allowance.ravel()[tied]).all()
    assert np.isfinite(gradient.allowance.ravel()[far])
