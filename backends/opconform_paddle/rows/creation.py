"""Tensors made of a few numbers, and random draws."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_paddle.bridge import paddle_dtype
from opconform_paddle.rows import row


@row("constant_of_shape")
def constant_of_shape(*, shape: Sequence[int], value: float, data_dtype: str) -> Tensor:
    return paddle.full_like(paddle.empty(shape, paddle_dtype(data_dtype)), value)


@row("eye_like")
def eye_like(x: Tensor, *, k: int, output_dtypes: list[str]) -> Tensor:
    require(k == 0, "paddle.eye has only the main diagonal")
    return paddle.eye(*x.shape, dtype=paddle_dtype(output_dtypes[0]))


@row("one_hot", composed=True)
def one_hot(indices: Tensor, values: Tensor, *, depth: int, axis: int) -> Tensor:
    classes = indices.astype("int64")
    require(((classes >= -depth) & (classes < depth)).all(), "Paddle's one_hot refuses a class out of range")
    marks = paddle.moveaxis(functional.one_hot(classes % depth, depth), -1, axis)
    return paddle.gather(values, marks.astype("int64").flatten()).reshape(marks.shape)


@row("range")
def arange(start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    return paddle.arange(start, limit, delta, dtype=start.dtype)


@contextmanager
def _seeded(seed: float | None) -> Iterator[None]:
    """Seed the global generator for a while. The standard's seed is a float, and 0 is one like any other."""
    if seed is None:
        yield
        return
    state = paddle.get_rng_state()
    paddle.seed(struct.unpack("I", struct.pack("f", seed))[0] if isinstance(seed, float) else seed % 2**63)
    try:
        yield
    finally:
        paddle.set_rng_state(state)


@row("random_normal", dtypes=FLOATS)
def random_normal(
    *, shape: Sequence[int], mean: float, scale: float, seed: float | None, output_dtypes: list[str]
) -> Tensor:
    with _seeded(seed):
        return paddle.tensor.random.gaussian(shape, mean, scale, dtype=paddle_dtype(output_dtypes[0]))


@row("random_uniform", dtypes=FLOATS)
def random_uniform(
    *, shape: Sequence[int], low: float, high: float, seed: float | None, output_dtypes: list[str]
) -> Tensor:
    with _seeded(seed):
        return paddle.uniform(shape, paddle_dtype(output_dtypes[0]), low, high)


@row("truncated_gaussian_random", dtypes=FLOATS)
def truncated_gaussian_random(
    *, shape: Sequence[int], mean: float, std: float, a: float, b: float, seed: int, data_dtype: str
) -> Tensor:
    place = paddle.framework._current_expected_place()
    return paddle._C_ops.truncated_gaussian_random(shape, mean, std, seed, a, b, paddle_dtype(data_dtype), place)


@row("bernoulli")
def bernoulli(chances: Tensor, *, seed: float | None, output_dtypes: list[str]) -> Tensor:
    with _seeded(seed):
        return paddle.bernoulli(chances).astype(paddle_dtype(output_dtypes[0]))


@row("multinomial", composed=True)
def multinomial(logits: Tensor, *, sample_size: int, seed: float | None, output_dtypes: list[str]) -> Tensor:
    with _seeded(seed):
        classes = paddle.multinomial(functional.softmax(logits), sample_size, replacement=True)
    return classes.astype(paddle_dtype(output_dtypes[0]))


@row("dropout")
def dropout(x: Tensor, *, ratio: float, training_mode: int, seed: int | None, output_dtypes: list[str]) -> Tensor:
    require(len(output_dtypes) == 1, "Paddle's dropout does not return its mask")
    require(0 <= ratio <= 1, "Paddle checks the ratio outside training too")
    with _seeded(seed):
        return functional.dropout(x, ratio, training=bool(training_mode))
