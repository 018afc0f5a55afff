"""Rotary position embedding."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from opconform.core.case import Source
from opconform.core.dtypes import Shape
from opconform.ops.decorator import operator
from opconform.ops.definition import Attrs, Input, Setting, Tensor
from opconform.ops.families.nn.rotary import ROTARY


def _lengths(x: Shape, attrs: Attrs) -> Shape:
    """The batch, the sequence, the heads, the size of a head, and the number of pairs rotated in each."""
    heads = x[1] if len(x) == 4 else attrs["num_heads"] or 0
    if len(x) != 4 and (len(x) != 3 or heads < 1 or x[2] % heads):
        raise ValueError(f"x of shape {list(x)} needs four axes, or three and a num_heads that divides the last")
    size = x[3] if len(x) == 4 else x[2] // heads
    rotated = attrs["rotary_embedding_dim"] or size
    if size % 2 or rotated % 2 or not 0 <= rotated <= size:
        raise ValueError(f"cannot rotate {rotated} elements of a head of {size}: both must be even, and fit")
    return x[0], x[-2], heads, size, rotated // 2


def _angles_for_each_token(shapes: Mapping[str, Shape], attrs: Attrs) -> Shape:
    batch, length, _, _, pairs = _lengths(shapes["x"], attrs)
    return batch, length, pairs


def _valid(setting: Setting) -> None:
    shapes = setting.shapes
    batch, length, pairs = wanted = _angles_for_each_token(shapes, setting.attrs)
    if shapes.get("position_ids", (batch, length)) != (batch, length):
        raise ValueError(f"position_ids must have shape {[batch, length]}, not {list(shapes['position_ids'])}")
    if "position_ids" in shapes:
        wanted = (*(shapes["cos_cache"][:1] or (1,)), pairs)
    if not shapes["cos_cache"] == shapes["sin_cache"] == wanted:
        raise ValueError(f"cos_cache and sin_cache must both have shape {list(wanted)}")


@operator(
    dtypes=("float16", "bfloat16", "float32"),
    inputs={
        "cos_cache": Input(shape=_angles_for_each_token, domain=(-1, 1)),
        "sin_cache": Input(shape=lambda shapes, attrs: shapes["cos_cache"], domain=(-1, 1)),
        "position_ids": Input(
            dtype="int64",
            shape=lambda shapes, attrs: _lengths(shapes["x"], attrs)[:2],
            domain=lambda setting: Source("integers", (0, max(setting.shapes["cos_cache"][0] - 1, 0))),
        ),
    },
    family=ROTARY,
    validate=_valid,
)
def rotary_embedding(
    x: Tensor,
    cos_cache: Tensor,
    sin_cache: Tensor,
    position_ids: Tensor | None = None,
    *,
    interleaved: Literal[0, 1] = 0,
    rotary_embedding_dim: int = 0,
    num_heads: int | None = None,
    setting: Setting,
) -> Tensor:
    """Rotate pairs of elements in each head by the angles of the token's position."""
    batch, length, heads, size, pairs = _lengths(x.shape, setting.attrs)
    if position_ids is not None:
        if np.any((position_ids < 0) | (position_ids >= len(cos_cache))):
            raise ValueError(f"position_ids must lie in [0, {len(cos_cache)})")
        cos_cache, sin_cache = cos_cache[position_ids], sin_cache[position_ids]
    cos, sin = cos_cache[:, :, None], sin_cache[:, :, None]
    tokens = np.swapaxes(x, 1, 2) if x.ndim == 4 else x.reshape(batch, length, heads, size)
    turning, still = tokens[..., : 2 * pairs], tokens[..., 2 * pairs :]
    a, b = (turning[..., ::2], turning[..., 1::2]) if interleaved else (turning[..., :pairs], turning[..., pairs:])
    turned = np.stack([cos * a - sin * b, sin * a + cos * b], axis=-1 if interleaved else -2)
    result = np.concatenate([turned.reshape(turning.shape), still], axis=-1)
    return np.swapaxes(result, 1, 2) if x.ndim == 4 else result.reshape(x.shape)
