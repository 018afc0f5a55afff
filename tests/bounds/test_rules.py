"""Each rule, held to float32 arithmetic for its bound and to central differences for its derivative."""

import numpy as np
import pytest
from scipy import special

from opconform.bounds import Precision, Untraceable, constant, gradients, joined, stored, track, uncertain

SINGLE = Precision.of(["float32"])


def overwritten(a, b):
    c = a.copy()
    c[1, ::2] = b[0, :2]
    c += b
    return c


UNARY = (np.exp, np.exp2, np.expm1, np.log, np.log2, np.log10, np.log1p, np.cbrt, np.sqrt, np.square, np.reciprocal)
UNARY += (np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan, np.sinh, np.cosh, np.tanh, np.arcsinh, np.arctanh)
UNARY += (special.erf, special.erfc, special.ndtr, special.expit, special.log_expit, np.negative)
BINARY = (np.add, np.subtract, np.multiply, np.divide, np.power, np.hypot, np.arctan2, np.logaddexp, np.copysign)
BINARY += (np.maximum, np.minimum, np.fmod, np.remainder)

FORMULAS = {f.__name__: lambda a, b, f=f: f(a * b) for f in UNARY}
FORMULAS |= {f.__name__: lambda a, b, f=f: f(a * 1.1, b[0] * 0.3) for f in BINARY}
FORMULAS |= {
    "arccosh": lambda a, b: np.arccosh(a / b + 1),
    "abs": lambda a, b: abs(a - b),
    "floor": lambda a, b: np.floor(a * 7.3) * b,
    "cube": lambda a, b: (a - b) ** 3,
    "clip": lambda a, b: np.clip(a * 1.1, 0.3, b),
    "where": lambda a, b: np.where((a > b) & ~(a > 0.8), a * b, a / b),
    "sum": lambda a, b: (a * b).sum(0),
    "mean": lambda a, b: np.mean(a * b, axis=(0, 1), keepdims=True),
    "std": lambda a, b: np.std(a + b, 1, ddof=1),
    "prod": lambda a, b: np.prod(a + b, axis=0),
    "cumsum": lambda a, b: np.cumsum(a * b, 1),
    "cumprod": lambda a, b: np.cumprod(a + b, -1),
    "max": lambda a, b: (a * b).max(1) - np.min(a, axis=1),
    "norm": lambda a, b: np.linalg.norm(a - b, axis=1),
    "matmul": lambda a, b: (a * 1.1) @ b.T,
    "matmul of a vector": lambda a, b: np.stack([a, b]) @ b[0],
    "einsum": lambda a, b: np.einsum("...i,ji,jk", a, b, a),
    "einsum of a diagonal": lambda a, b: np.einsum("ii,ij->j", a[:, :3], b),
    "einsum that broadcasts": lambda a, b: np.einsum("...i,...i->...", a[:1], b),
    "take": lambda a, b: np.take(a * b, [0, 0, 3, 0], axis=1),
    "windows": lambda a, b: np.lib.stride_tricks.sliding_window_view(a * b, 2, 1).sum(-1),
    "pad": lambda a, b: np.pad(a, 2, "reflect") * np.pad(b, 2, constant_values=0.3),
    "split": lambda a, b: np.concatenate(np.split(a * b, 2, 1)[::-1]),
    "sort": lambda a, b: np.sort(a * b, 0),
    "triangle": lambda a, b: np.tril(a * b).T.reshape(-1),
    "assignment": overwritten,
}


def operands(seed=0):
    return list(np.random.default_rng(seed).uniform(0.2, 0.9, (2, 3, 4)).astype(np.float32).astype(np.float64))


@pytest.mark.parametrize("name", FORMULAS)
def test_the_bound_holds_for_float32_and_is_not_slack(name):
    for seed in range(5):
        result = FORMULAS[name](*(track(x, SINGLE) for x in operands(seed)))
        single = FORMULAS[name](*(x.astype(np.float32) for x in operands(seed)))
        np.testing.assert_allclose(result.value, FORMULAS[name](*operands(seed)), rtol=1e-13)
        assert np.all(np.abs(single - result.value) <= result.bound)
        assert np.all(result.bound <= 50 * SINGLE.step * (np.abs(result.value) + 1))


@pytest.mark.parametrize("name", FORMULAS)
def test_each_element_of_the_gradient_matches_central_differences(name):
    inputs = [track(x, SINGLE, differentiate=True) for x in operands()]
    result = FORMULAS[name](*inputs)
    weights = np.random.default_rng(1).normal(size=result.shape)
    for place, gradient in enumerate(gradients([result], [weights], inputs)):
        for index in np.ndindex(3, 4):
            up, down = operands(), operands()
            up[place][index] += 1e-6
            down[place][index] -= 1e-6
            slope = np.sum(weights * (FORMULAS[name](*up) - FORMULAS[name](*down))) / 2e-6
            assert gradient.value[index] == pytest.approx(slope, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("name", FORMULAS)
def test_the_variance_covers_float32_and_is_not_slack(name):
    for seed in range(5):
        with np.errstate(all="ignore"):
            result = FORMULAS[name](*(track(x, SINGLE.for_noise(0.0, 1)) for x in operands(seed)))
        single, sigma = FORMULAS[name](*(x.astype(np.float32) for x in operands(seed))), np.sqrt(result.errors)
        assert np.all(np.abs(single - result.value) <= 3 * sigma)
        assert np.all(sigma <= 25 * SINGLE.step * (np.abs(result.value) + 1))


def slopes_allowed(formula, *values):
    x = track(np.array(values), SINGLE, differentiate=True)
    result = formula(x)
    (gradient,) = gradients([result], [np.ones(result.shape)], [x])
    return np.stack([gradient.value - gradient.bound, gradient.value + gradient.bound], 1).round(4).tolist()


def test_any_slope_between_the_two_sides_of_a_kink_is_allowed():
    assert slopes_allowed(lambda x: np.maximum(x, 0), -1.0, 0.0, 1.0) == [[0, 0], [0, 1], [1, 1]]
    assert slopes_allowed(abs, -1.0, 0.0) == [[-1, -1], [-1, 1]]
    assert slopes_allowed(np.max, 2.0, 1.0, 2.0) == [[0, 1], [0, 0], [0, 1]]
    assert slopes_allowed(lambda x: x * (x > 0), 0.0, 1.0) == [[-1, 1], [1, 1]]


def test_the_slope_is_judged_where_branches_join_smoothly():
    assert slopes_allowed(lambda x: joined(x <= 1, x * x / 2, x - 0.5), 1.0) == [[1, 1]]


def test_a_branch_not_taken_does_not_spoil_the_gradient():
    with np.errstate(all="ignore"):
        assert slopes_allowed(lambda x: np.where(x > 0, x, np.exp(x)), 1000.0) == [[1, 1]]


def test_no_gradient_flows_through_a_constant():
    assert slopes_allowed(lambda x: x * constant(x), 3.0) == [[3, 3]]


@pytest.mark.parametrize(("dtype", "large"), [("float32", 1e30), ("float64", 1e200)])
def test_overflow_is_judged_in_a_result_but_not_on_the_way_to_one(dtype, large):
    x = track(np.array([large, 2.0, np.inf, np.nan]), Precision.of([dtype]))
    with np.errstate(all="ignore"):
        square, root = x * x, np.sqrt(x * x)
    assert np.isfinite(square.bound).all()
    assert np.isinf(root.bound).tolist() == [True, False, False, False]


@pytest.mark.parametrize("multiply", [np.prod, lambda x: np.cumprod(x)[-1]])
def test_a_product_whose_order_decides_the_outcome_is_not_judged(multiply):
    with np.errstate(all="ignore"):
        assert multiply(track(np.array([1e-30, 1e-30, -np.inf]), SINGLE)).bound == np.inf
        assert multiply(track(np.array([1e-3, 1e-3, -np.inf]), SINGLE)).bound == 0


def test_a_float16_intermediate_has_the_range_of_float32():
    x = track(np.array([300.0, 400.0]), Precision.of(["float16"]))
    length = np.sqrt(np.sum(x * x))
    assert length.value == 500
    assert length.bound < 2


def test_a_choice_that_rounding_could_turn_allows_both_outcomes():
    x = track(np.array([0.1, 0.2]), SINGLE)
    assert np.where(x * 3 > 0.3, 10.0, 0.0).bound.tolist() == [10, 0]
    assert np.floor(x * 5).bound.tolist() == [0, 1]


def test_uncertain_widens_a_bound_by_what_it_is_told():
    assert uncertain(track(np.array(2.0), SINGLE), steps=3, by=1).bound == 1 + 6 * SINGLE.step


@pytest.mark.parametrize("escape", [np.asarray, float, np.linalg.inv, np.fft.fft, lambda x: x.astype(int)])
def test_what_has_no_rule_says_so(escape):
    with pytest.raises(Untraceable):
        escape(track(np.eye(2), SINGLE))


def test_a_stored_value_may_round_among_the_subnormals_of_float16():
    x = np.array([2.5 * 2.0**-24, 0.0])
    bound = stored(track(x, Precision.of(["float16"]))).bound
    assert np.all(np.abs(x.astype(np.float16) - x) <= bound)
    assert bound[1] == 0
    assert not np.any(stored(track(x, SINGLE)).bound)
