"""rotary_embedding."""

import numpy as np

from .arithmetic import rounded, rounding


def _pairs(call, x, count):
    """Views of the first and the second element of each pair, with axes for the head, sample, token and pair."""
    if x.ndim == 3:
        heads = call.attrs["num_heads"]
        x = x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2)
    turning = x.swapaxes(0, 1)[..., : 2 * count]
    return (turning[..., ::2], turning[..., 1::2]) if call.attrs["interleaved"] else np.split(turning, 2, axis=-1)


def _cache_rows(call, variant, positions, length):
    if positions is None:
        return ...
    if variant == "rotary-16-bit-positions":
        # A position that rounds up must not read past the cache.
        return np.minimum(rounded(positions.astype(np.float32), call.dtype), length - 1).astype(np.int64)
    return positions


def _rotated(call, x, cos, sin, step):
    y = x.copy(order="C")
    a, b = _pairs(call, y, cos.shape[-1])
    a[...], b[...] = step(a * cos) - step(b * sin), step(a * sin) + step(b * cos)
    return y


def forward(call, variant, x, cos, sin, positions=None):
    rows = _cache_rows(call, variant, positions, len(cos))
    return [_rotated(call, x, cos[rows], sin[rows], rounding(call.dtype, variant == "rotary-rounded-products"))]


def backward(call, variant, dy, x, cos, sin, positions=None):
    rows = _cache_rows(call, variant, positions, len(cos))
    step = rounding(call.dtype, variant == "rotary-rounded-products")
    (a, b), (da, db) = (_pairs(call, it, cos.shape[-1]) for it in (x, dy))

    def cache_gradient(*products):
        per_token = step(sum(step(step(product).sum(0)) for product in products))
        if positions is None:
            return per_token
        gradient = np.zeros(cos.shape, cos.dtype)
        np.add.at(gradient, rows, per_token)
        return gradient

    dx = _rotated(call, dy, cos[rows], -sin[rows], step)
    return dx, cache_gradient(da * a, db * b), cache_gradient(db * a, -da * b)
