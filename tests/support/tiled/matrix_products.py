"""mat_mul and gemm."""

import numpy as np

from .arithmetic import accumulate, pairwise_sum, partial_products, rounded, rounding, tiled_product, tiles


def _product(a, b, variant, dtype):
    if variant == "mat-mul-in-order":
        return _in_order(a, b)
    if variant == "mat-mul-pairwise":
        return pairwise_sum(np.stack(list(partial_products(a, b, 128))))
    return tiled_product(a, b, rounding(dtype, variant == "mat-mul-16-bit-partial-sums"))


def _in_order(a, b):
    total = a[..., :0] @ b[..., :0, :]
    for k in range(a.shape[-1]):
        total += a[..., k, None] * b[..., k, None, :]
    return total


def _tf32(x):
    fraction, exponent = np.frexp(x)
    nearest = np.ldexp(np.rint(fraction * 2**11) / 2**11, exponent)
    # The conversion saturates, so the largest numbers stay finite.
    return np.where(np.isinf(nearest), x, nearest)


def _with_16_bit_offsets(a):
    offsets = np.arange(a.shape[-2] * a.shape[-1]) % 65536
    return a.reshape(*a.shape[:-2], len(offsets))[..., offsets].reshape(a.shape)


def _matrices(a, b):
    return a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b


def mat_mul(call, variant, a, b):
    a, b = _matrices(a, b)
    if variant == "mat-mul-offset-wraps":
        a = _with_16_bit_offsets(a)
    if variant == "mat-mul-tf32" and call.dtype == np.float32 and a.shape[-1] >= 1024:
        a, b = _tf32(a), _tf32(b)
    return [_product(a, b, variant, call.dtype).reshape(call.outputs[0].shape)]


def mat_mul_backward(call, variant, dy, a, b):
    left, right = _matrices(a, b)
    dy = dy.reshape(*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1])
    da, db = _product(dy, right.mT, variant, call.dtype), _product(left.mT, dy, variant, call.dtype)
    return da, db[..., 0] if b.ndim == 1 else db


def _transposed(call, a, b):
    return a.T if call.attrs["transA"] else a, b.T if call.attrs["transB"] else b


def gemm(call, variant, a, b, c=None):
    a, b = _transposed(call, a, b)
    splits = tiles(len(b), 512)
    y = call.attrs["alpha"] * accumulate(tiled_product(a[:, split], b[split]) for split in splits)
    if variant == "gemm-rounded-product":
        y = rounded(y, call.dtype)
    if c is not None:
        for _ in splits if variant == "gemm-c-per-split" else splits[:1]:
            y = y + call.attrs["beta"] * c
    return [y]


def gemm_backward(call, variant, dy, a, b, c=None):
    a, b = _transposed(call, a, b)
    alpha, beta = call.attrs["alpha"], call.attrs["beta"]
    return *_transposed(call, alpha * tiled_product(dy, b.T), alpha * tiled_product(a.T, dy)), beta * dy
