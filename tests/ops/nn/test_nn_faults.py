"""The sweeps of the network operators catch wrong kernels, on cases that the right kernel passes."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from opconform import Backend
from opconform.checks import run_case
from opconform_numpy import NumpyBackend
from support.in_process import Local, shipped_cases

RIGHT = NumpyBackend()
cases_of = cache(shipped_cases)


class Wrong(Backend):
    def __init__(self, forward=RIGHT.forward, backward=RIGHT.backward):
        self._forward, self._backward = forward, backward

    def forward(self, call):
        return self._forward(call)

    def backward(self, call, cotangents, wrt):
        return self._backward(call, cotangents, wrt)


def assuming(**attrs):
    return lambda call: RIGHT.forward(replace(call, attrs={**call.attrs, **attrs}))


def reading(change):
    """Changes the first input on its way in."""
    return lambda call: RIGHT.forward(replace(call, inputs=[change(call.inputs[0]), *call.inputs[1:]]))


def with_swapped_pads(call):
    return assuming(pads=np.roll(call.attrs["pads"], len(call.attrs["pads"]) // 2).tolist())(call)


def in_a_narrow_accumulator(call):
    a, b = call.inputs
    return [np.cumsum(a[:, :, None] * b, axis=1, dtype=a.dtype)[:, -1]]


def with_flipped_filters(call):
    x, w, b = call.inputs
    return RIGHT.forward(replace(call, inputs=[x, w[..., ::-1], b]))


def with_a_large_number_for_the_mask(call):
    low = np.triu(np.full((call.inputs[0].shape[2], call.inputs[1].shape[2]), -1e4, call.dtype), 1)
    return assuming(is_causal=0)(replace(call, inputs=[*call.inputs[:3], low, *call.inputs[4:]]))


in_float16 = reading(lambda x: x.astype(np.float16).astype(x.dtype))
without_infinities = reading(lambda x: np.nan_to_num(x, nan=np.nan))

FAULTS = [
    ("mat_mul", "long[float16", in_a_narrow_accumulator),
    ("mat_mul", "wide[int64", reading(lambda x: x.astype(np.float64).astype(x.dtype))),
    ("gemm", "empty-inner-bias[float32", assuming(beta=1.0)),
    ("einsum", "cube[", reading(lambda x: x.T)),
    ("max_pool", "minus-inf[float32", without_infinities),
    ("max_pool", "ceil-valid[", assuming(auto_pad="NOTSET")),
    ("max_pool", "combined-indices[float32", assuming(storage_order=0)),
    ("average_pool", "pads-end[", assuming(count_include_pad=0)),
    ("average_pool", "same[float32", assuming(auto_pad="SAME_UPPER")),
    ("grid_sample", "outside[float32", assuming(padding_mode="reflection")),
    ("lp_pool", "order[float32", assuming(p=2)),
    ("global_max_pool", "negative[float32", reading(lambda x: x.clip(0))),
    ("global_average_pool", "heavy-ends[float32", reading(lambda x: x[..., :4096])),
    ("global_lp_pool", "shape[float32", in_float16),
    ("conv", "pads-by-", with_swapped_pads),
    ("conv", "plain-by-2x3x3[bfloat16", with_flipped_filters),
    ("conv", "plain-by-2x3x3[float32", in_float16),
    ("conv_transpose", "same-by-", assuming(auto_pad="SAME_LOWER")),
    ("resize", "crop-same-lengths[", lambda call: [call.inputs[0].copy()]),
    ("resize", "rounding[", assuming(nearest_mode="round_prefer_floor")),
    ("resize", "coefficient[", assuming(cubic_coeff_a=-0.501)),
    ("resize", "exclude-outside[", assuming(exclude_outside=0)),
    ("resize", "antialias[bfloat16", assuming(antialias=0)),
    ("grid_sample", "far[", assuming(padding_mode="border")),
    ("grid_sample", "image[float16", assuming(align_corners=1)),
    ("grid_sample", "image[float32", in_float16),
    ("attention", "causal-scores-very-low[float32", with_a_large_number_for_the_mask),
    ("attention", "causal[bfloat16", assuming(is_causal=0)),
    ("attention", "softcap-float-3x5[float16", assuming(softcap=0.0)),
    ("attention", "cross[float32", in_float16),
    ("rotary_embedding", "partial[float32", assuming(interleaved=0)),
]


def is_caught(op, name, wrong, check):
    for case in cases_of(op):
        if case.id.startswith(f"{op}/edge.{name}"):
            results = run_case(case, 0, [Local(RIGHT, "right"), Local(wrong, "wrong")])
            assert all(result.status == "pass" for result in results if result.backend == "right")
            if any((result.check, result.status) == (check, "fail") for result in results):
                return True
    return False


@pytest.mark.parametrize(("op", "name", "forward"), FAULTS, ids=[f"{op}/{name}" for op, name, _ in FAULTS])
def test_a_wrong_output_fails(op, name, forward):
    assert is_caught(op, name, Wrong(forward), "output")


@pytest.mark.parametrize("op", dict.fromkeys(op for op, _, _ in FAULTS))
def test_a_gradient_that_is_a_thousandth_off_fails(op):
    def backward(call, cotangents, wrt):
        return [gradient * call.dtype.type(1.001) for gradient in RIGHT.backward(call, cotangents, wrt)]

    first = next(case for case in cases_of(op) if case.dtype == "float32")
    assert is_caught(op, first.id.partition("edge.")[2], Wrong(backward=backward), "gradient")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_bias_gradient_that_is_summed_over_the_batch_in_16_bits_fails(dtype):
    class ImageByImage(NumpyBackend):
        def backward(self, call, cotangents, wrt):
            *others, _ = super().backward(call, cotangents, wrt)
            return [*others, np.cumsum(cotangents[0].sum((2, 3)), 0, call.dtype)[-1]]

    case = next(it for it in shipped_cases("conv") if "many-images" in it.id and it.dtype == dtype)
    _, gradient = run_case(case, 0, [Local(ImageByImage())])
    assert (gradient.status, gradient.evidence.tensor) == ("fail", "b")
    assert gradient.worst_ratio > 20
