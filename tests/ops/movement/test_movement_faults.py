"""The sweeps of the operators that move data or draw it catch wrong kernels, and pass right ones of another make."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from opconform.checks import run_case
from opconform.ops.discrete_laws import Bernoulli
from opconform_numpy import NumpyBackend
from support.in_process import Local, shipped_cases


class Altered(NumpyBackend):
    """Each kernel takes the right one, which it may call on other inputs and attributes, and then the call's own."""

    def __init__(self, kernel, gradient=None):
        super().__init__()
        self.kernel, self.gradient = kernel, gradient

    def forward(self, call):
        def right(*inputs, **attrs):
            return NumpyBackend.forward(self, replace(call, inputs=list(inputs), attrs=attrs))[0]

        with np.errstate(all="ignore"):
            found = self.kernel(right, *call.inputs, **call.attrs)
            found = found if isinstance(found, tuple) else (found,)
            return [np.asarray(x).astype(wanted.dtype) for x, wanted in zip(found, call.outputs, strict=False)]

    def backward(self, call, cotangents, wrt):
        if self.gradient is None:
            return super().backward(call, cotangents, wrt)
        return [self.gradient(cotangents[0], *call.inputs, **call.attrs)]


@cache
def small_first(op):
    return sorted(shipped_cases(op), key=lambda case: case.elements)


def results(op, backend, dtype):
    for case in small_first(op):
        if case.dtype == dtype and "race" not in case.name:
            yield from run_case(case, 0, [Local(backend)])


def assert_caught(op, backend, dtype, check):
    for result in results(op, backend, dtype):
        assert result.status != "error", f"broken, not wrong: {result.message}"
        if result.status == "fail":
            assert result.check == check
            return
    pytest.fail("no case failed")


def unchanged(right, *inputs, **attrs):
    return right(*inputs, **attrs)


def adding_up(right, start, limit, delta, **attrs):
    steps = np.full(len(right(start, limit, delta, **attrs)), delta)
    steps[:1] = start
    return np.cumsum(steps)


def wrapping_once(right, x, *, pads, mode, **attrs):
    out = right(x, pads=pads, mode=mode, **attrs)
    if mode == "wrap" and x.ndim == 1:
        out[: max(pads[0] - len(x), 0)] = 0
    return out


def last_update_wins(right, data, indices, updates, *, reduction):
    written = right(np.zeros_like(data), indices, updates, reduction="none")
    return data + written if reduction == "add" else right(data, indices, updates, reduction=reduction)


def blending(right, indices, values, **attrs):
    return values[0] + (values[1] - values[0]) * right(indices, np.array([0, 1], values.dtype), **attrs)


def as_int32(number):
    return int(np.int64(number).astype(np.int32))


@pytest.mark.parametrize(
    ("op", "dtype", "kernel"),
    [
        ("transpose", "int64", lambda right, x, **attrs: right(x.astype(float), **attrs)),
        ("identity", "float32", lambda right, x: x + 0),
        ("expand", "float16", lambda right, x, shape: x + np.zeros(shape, x.dtype)),
        ("trilu", "float32", lambda right, x, **attrs: x * right(np.ones_like(x), **attrs) + np.where(x, 0, x)),
        ("eye_like", "float32", lambda right, x, k, dtype: right(x, k=as_int32(k), dtype=dtype)),
        ("slice", "float32", lambda right, x, ends, **attrs: right(x, ends=list(map(as_int32, ends)), **attrs)),
        ("squeeze", "float32", lambda right, x, axes: right(x, axes=axes or None)),
        ("depth_to_space", "uint8", lambda right, x, blocksize, mode: right(x, blocksize=blocksize, mode="DCR")),
        ("pad", "float32", wrapping_once),
        ("constant_of_shape", "int64", lambda right, shape, value: np.full(shape, float(value))),
        ("range", "float32", adding_up),
        ("range", "float16", adding_up),
        ("non_zero", "float32", lambda right, x: right(np.atleast_1d(x))),
        ("non_zero", "float64", lambda right, x: right(x.astype(np.float32))),
        ("non_zero", "int64", lambda right, x: right(x.astype(np.int32))),
        ("gather", "float32", lambda right, x, at, axis: right(x, np.maximum(at, 0), axis=axis)),
        ("gather", "float32", lambda right, x, at, axis: right(x, at.astype(np.int16), axis=axis)),
        ("scatter_nd", "float32", last_update_wins),
        ("scatter_nd", "float64", lambda right, x, at, new, **attrs: right(x, at, new + 0, **attrs)),
        ("one_hot", "float64", blending),
        ("one_hot", "float32", lambda right, at, values, **attrs: right(at.astype(np.int32), values, **attrs)),
        ("reverse_sequence", "float32", lambda right, x, lens, **a: right(x, lens, **a) * (lens.any() or not x.size)),
    ],
)
def test_a_wrong_kernel_is_caught(op, dtype, kernel):
    assert_caught(op, Altered(kernel), dtype, "output")


def test_a_gather_gradient_that_overwrites_is_caught():
    def overwriting(cotangent, x, indices, *, axis):
        gradient = np.zeros(x.shape, x.dtype)
        gradient[(*[slice(None)] * (axis % x.ndim), indices)] = cotangent
        return gradient

    assert_caught("gather", Altered(unchanged, overwriting), "float32", "gradient")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_gather_gradient_may_be_added_up_in_its_dtype(dtype):
    def in_place(cotangent, x, indices, *, axis):
        gradient = np.zeros(x.shape, x.dtype)
        np.add.at(gradient, (*[slice(None)] * (axis % x.ndim), indices), cotangent)
        return gradient

    # Where hundreds of cotangents meet in bfloat16, that leaves so little to judge that the check is a skip.
    assert {result.status for result in results("gather", Altered(unchanged, in_place), dtype)} - {"skip"} == {"pass"}


def generator(seed):
    return np.random.Generator(np.random.Philox(None if seed is None else int(seed)))


def coins(chances=lambda p: p, draws=lambda rng, shape: rng.random(shape, np.float32), seeding=lambda seed: seed):
    return lambda right, p, seed, dtype: draws(generator(seeding(seed)), p.shape) < chances(p)


def gumbel_maxima(weights=lambda logits: logits):
    def kernel(right, logits, *, sample_size, seed, dtype):
        rng, rows = generator(seed), weights(logits.astype(float))
        if logits.size * sample_size > 2**22:
            return right(logits, sample_size=sample_size, seed=seed, dtype=dtype)
        return np.argmax(rows[:, None] + rng.gumbel(size=(len(rows), sample_size, rows.shape[1])), axis=2)

    return kernel


def selecting(
    scale=lambda ratio: 1 / (1 - ratio), chance=lambda ratio: ratio, mask=lambda kept: kept, axes=slice(None)
):
    def kernel(right, x, *, ratio, training_mode, seed):
        if not (training_mode and ratio):
            return x, np.ones(x.shape, bool)
        kept = np.broadcast_to(generator(seed).random(x.shape[axes]) >= chance(ratio), x.shape)
        return np.where(kept, x * np.asarray(scale(ratio), x.dtype), np.zeros_like(x)), mask(kept)

    return kernel


def uniform(fractions=lambda rng, shape: rng.random(shape, np.float32)):
    return lambda right, shape, low, high, seed, dtype: low + (high - low) * fractions(generator(seed), shape)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("op", "kernel"),
    [("bernoulli", coins()), ("multinomial", gumbel_maxima()), ("dropout", selecting()), ("random_uniform", uniform())],
)
def test_a_right_sampler_passes(op, kernel, dtype):
    assert {(result.status, result.message) for result in results(op, Altered(kernel), dtype)} == {("pass", "")}


@pytest.mark.parametrize(
    ("op", "kernel"),
    [
        ("bernoulli", coins(chances=lambda p: 1 - p)),
        ("bernoulli", coins(chances=lambda p: p + 0.08 * p * (1 - p))),
        ("bernoulli", coins(chances=lambda p: np.clip(p, 1e-3, 1))),
        ("bernoulli", coins(chances=lambda p: np.where(p % 1 == 0, p, p.sum() / max(p.size, 1)))),
        ("bernoulli", coins(draws=lambda rng, shape: np.resize(rng.random(4096), shape))),
        ("bernoulli", coins(seeding=lambda seed: 1)),
        ("bernoulli", coins(seeding=lambda seed: seed or None)),
        ("multinomial", gumbel_maxima(lambda logits: logits * 0.9)),
        ("multinomial", gumbel_maxima(lambda logits: np.log(np.exp(logits)))),
        ("multinomial", gumbel_maxima(lambda logits: np.repeat(logits[:1], len(logits), axis=0))),
        ("multinomial", lambda right, logits, **attrs: np.sort(right(logits, **attrs))),
        ("multinomial", lambda right, logits, **attrs: right(logits, **attrs) + 1),
        ("dropout", selecting(scale=lambda ratio: 1)),
        ("dropout", selecting(scale=lambda ratio: 1 / (1 - ratio + 1e-6))),
        ("dropout", selecting(chance=lambda ratio: 1 - ratio)),
        ("dropout", selecting(mask=np.logical_not)),
        ("dropout", selecting(axes=slice(-1, None))),
        ("random_uniform", uniform(lambda rng, shape: rng.random(shape) * 0.99)),
        ("random_uniform", uniform(lambda rng, shape: rng.integers(0, 100, shape) / 99)),
        ("random_normal", lambda right, scale, **attrs: right(scale=scale**0.5, **attrs)),
        ("random_normal", lambda right, **a: np.clip(right(**a), *a["mean"] + a["scale"] * np.array([-3, 3]))),
    ],
)
def test_a_wrong_sampler_is_caught(op, kernel):
    assert_caught(op, Altered(kernel), "float32", "distribution")


def test_chances_of_0_and_1_leave_bernoulli_no_choice():
    law = Bernoulli(np.array([0.0, 1, 0, 1]), "float32")
    assert not law.impossible([np.array([0.0, 1, 0, 1])], "float32").any()
    assert law.impossible([np.array([1.0, 0, 1, 0])], "float32").all()


def test_a_pad_gradient_may_be_added_up_in_its_dtype():
    def in_place(cotangent, x, *, pads, mode, **attrs):
        numbers = np.pad(np.arange(1, x.size + 1).reshape(x.shape), np.reshape(pads, (2, -1)).T, mode)
        gradient = np.zeros(x.size + 1, x.dtype)
        np.add.at(gradient, numbers, cotangent)
        return gradient[1:].reshape(x.shape)

    assert {result.status for result in results("pad", Altered(unchanged, in_place), "bfloat16")} == {"pass"}
