"""Long sums in few bits, where a worst-case bound is as large as the result."""

import re
from itertools import product

import numpy as np
import pytest

from opconform import Description
from opconform.checks import run_case
from opconform.core.case import Source
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.registry import get_operator
from opconform.spec.resolve import resolve
from opconform_numpy import NumpyBackend
from support.in_process import Local
from support.scaled import SMALL_GAINS, Scaled
from support.tiled import FAULTS, Tiled

# Each input's shape, mean and standard deviation.
LAYERS = {
    "mat_mul": {"a": ((32, 4096), 0, 1), "b": ((4096, 64), 0, 0.02)},
    "attention": {"q": ((1, 1, 32, 128), 0, 1), "k": ((1, 1, 1024, 128), 0, 1), "v": ((1, 1, 1024, 128), 0, 1)},
    "softmax": {"input": ((4, 32000), 0, 2)},
    "layer_normalization": {"x": ((32, 4096), 0, 1), "scale": ((4096,), 1, 0.1)},
    "conv": {"x": ((1, 256, 14, 14), 0, 1), "w": ((16, 256, 3, 3), 0, 0.02)},
}


def layer(op, dtype, inputs=None, **draft):
    given = {name: InputDraft(Source("normal", law), shape) for name, (shape, *law) in (inputs or LAYERS[op]).items()}
    return resolve(get_operator(op), Draft("real", inputs=given, grad=True, **draft), dtype)


def results(case, backend, **options):
    return run_case(case, 0, [Local(backend, **options)])


# In float16, most of so many probabilities are subnormal, and have fewer digits than the gain needs.
@pytest.mark.parametrize(
    ("op", "dtype"), [it for it in product(LAYERS, ["bfloat16", "float16", "float32"]) if it != ("softmax", "float16")]
)
def test_a_right_kernel_passes_and_zeros_and_small_gains_fail(op, dtype):
    gains = {"right": 0, "zeros": -1, "large": SMALL_GAINS[dtype], "small": -SMALL_GAINS[dtype]}
    found = run_case(layer(op, dtype), 0, [Local(Scaled(gain), name) for name, gain in gains.items()])
    assert [(it.backend, it.check, it.status) for it in found] == [
        (name, check, "pass" if name == "right" else "fail") for name in gains for check in ("output", "gradient")
    ]


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("op", ["mat_mul", "attention", "softmax"])
def test_the_sensitivity_is_where_a_gain_begins_to_fail(op, dtype):
    case = layer(op, dtype)
    for place, right in enumerate(results(case, NumpyBackend())):
        above, below = (results(case, Scaled(share * right.sensitivity))[place] for share in (1.3, 0.3))
        assert (above.status, below.status) == ("fail", "pass")


def test_a_gain_and_noise_are_told_apart_and_quote_their_own_measure():
    gain, _ = results(layer("attention", "bfloat16"), Scaled(0.02))
    assert re.fullmatch(r'output "y" is 2\.0% too large throughout; rounding explains 1\.\d%', gain.message)
    assert (gain.evidence.patterns, gain.evidence.worst) == (("a constant factor",), ())

    class Noisy(NumpyBackend):
        def forward(self, call):
            (y,) = super().forward(call)[:1]
            return [(y * (1 + np.random.default_rng(0).choice([-0.03, 0.03], y.shape))).astype(y.dtype)]

    noise, _ = results(layer("attention", "bfloat16"), Noisy())
    assert re.fullmatch(r'output "y" is too noisy: its RMS error is 3\.\d%; rounding explains 1\.\d%', noise.message)
    assert gain.worst_ratio > 1 and noise.worst_ratio > 1


@pytest.mark.parametrize(
    ("fault", "inputs", "attrs"),
    [
        ("rms-norm-no-projection", {"x": ((8, 4096), 0, 1), "scale": ((4096,), 1, 0.1)}, {}),
        ("rms-norm-16-bit-between-rows", {"x": ((1024, 512), 0, 1), "scale": ((512,), 1, 0.1)}, {}),
        ("rms-norm-drops-last-rows", {"x": ((1024, 512), 0, 1), "scale": ((512,), 1, 0.1)}, {}),
        ("attention-future-token", dict.fromkeys("qkv", ((1, 1, 1024, 64), 0, 1)), {"is_causal": 1}),
        ("attention-scale-too-large", None, {}),
        ("mat-mul-16-bit-partial-sums", None, {}),
    ],
)
def test_a_slip_shows_on_ordinary_data_in_bfloat16(fault, inputs, attrs):
    op, check, _ = FAULTS[fault]
    found = results(layer(op, "bfloat16", inputs, attrs=attrs), Tiled(fault))
    assert [it.status for it in found if it.check == check] == ["fail"]


@pytest.mark.parametrize("style", ["attention-eager", "attention-flash"])
@pytest.mark.parametrize(("mean", "spread"), [(2, 1), (0, 3)], ids=["shared errors", "subnormal gradients"])
def test_attention_passes_where_its_errors_are_least_like_noise(style, mean, spread):
    case = layer("attention", "float16", {name: (it[0], mean, spread) for name, it in LAYERS["attention"].items()})
    assert [it.status for it in run_case(case, 3, [Local(Tiled(style))])] == ["pass", "pass"]


@pytest.mark.parametrize("mean", [0, 2])
def test_tf32_passes_only_where_it_is_declared_even_if_it_cuts_its_operands_off(mean):
    class Cutting(NumpyBackend):
        def forward(self, call):
            a, b = ((x.view(np.uint32) & 0xFFFFE000).view(np.float32) for x in call.inputs)
            return [a @ b]

    case = layer("mat_mul", "float32", {"a": ((32, 4096), mean, 1), "b": ((4096, 64), mean, 1)})
    declared = Description(reduced_precision="tf32")
    assert [results(case, Cutting(), description=it)[0].status for it in (declared, None)] == ["pass", "fail"]


@pytest.mark.parametrize(
    "x",
    [
        InputDraft(Source("fill", 0.1)),
        InputDraft(Source("normal", (1000, 0.01))),
        InputDraft(Source("uniform", (1e-8, 2e-8)), overrides=(("..., 0", 1.0),)),
    ],
    ids=["constant", "nearly constant", "absorbed"],
)
def test_a_running_sum_whose_errors_line_up_passes(x):
    case = resolve(get_operator("reduce_sum"), Draft("real", (3, 200_000), {"axes": [1]}, {"data": x}), "float32")
    assert results(case, Tiled("reduce-sum-in-order"))[0].status == "pass"


def test_a_check_that_zeros_would_pass_is_a_skip_but_can_still_fail():
    constant = dict.fromkeys(("a", "b"), InputDraft(Source("cycle", (1.1, -1.3, 0.7, 1.7))))
    constant["b"] = InputDraft(Source("cycle", (1.3, 1.1, 1.7, -0.69)), (4096, 1))
    case = resolve(get_operator("mat_mul"), Draft("real", (1, 4096), inputs=constant, grad=False), "bfloat16")
    (right,), (zeros,), (wild,) = (results(case, Scaled(gain)) for gain in (0, -1, 1000))
    assert (right.status, zeros.status, wild.status) == ("skip", "skip", "fail")
    assert "zeros would have passed" in right.message and right.sensitivity > 1
