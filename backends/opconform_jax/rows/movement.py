"""Reshaping, cutting, repeating and looking up."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array

from opconform_frameworks import require
from opconform_jax.rows import row

Ints = Sequence[int] | None

row.direct({"identity": "jax.numpy.copy"})


@row("reshape")
def reshape(x: Array, *, shape: Sequence[int], allowzero: int) -> Array:
    return jnp.reshape(x, [x.shape[axis] if n == 0 and not allowzero else n for axis, n in enumerate(shape)])


@row("squeeze")
def squeeze(x: Array, *, axes: Ints) -> Array:
    return jnp.squeeze(x, axes)


@row("unsqueeze")
def unsqueeze(x: Array, *, axes: Sequence[int]) -> Array:
    return jnp.expand_dims(x, axes)


@row("transpose")
def transpose(x: Array, *, perm: Ints) -> Array:
    return jnp.transpose(x, perm)


@row("concat")
def concat(*inputs: Array, axis: int) -> Array:
    require(len({x.dtype for x in inputs if isinstance(x, Array)}) < 2, "JAX promotes mixed dtypes")
    return jnp.concatenate(inputs, axis)


@row("pad")
def pad(x: Array, *, pads: Sequence[int], constant_value: float | None, axes: Ints, mode: str) -> Array:
    require(min(pads, default=0) >= 0, "jax.numpy.pad does not crop")
    sides = [(0, 0)] * x.ndim
    for axis, before, after in zip(range(x.ndim) if axes is None else axes, pads, pads[len(pads) // 2 :], strict=False):
        sides[axis] = before, after
    if mode != "constant":
        return jnp.pad(x, sides or 0, mode)
    value = jnp.asarray(0 if constant_value is None else constant_value, x.dtype)
    return jnp.pad(x, sides or 0, constant_values=value)


@row("split")
def split_up(x: Array, *, split: Ints, axis: int, num_outputs: int) -> Sequence[Array]:
    """jax.numpy.array_split would share a shortfall among several parts, so the cuts are spelled out."""
    lengths = split or [-(-x.shape[axis] // num_outputs)] * num_outputs
    return tuple(jnp.split(x, [sum(lengths[:count]) for count in range(1, len(lengths))], axis))


@row("slice")
def sliced(x: Array, *, starts: Sequence[int], ends: Sequence[int], axes: Ints, steps: Ints) -> Array:
    index = [slice(None)] * x.ndim
    for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
        axis = axes[place] if axes else place
        # The standard moves a backward start that lies before the axis onto its first element.
        index[axis] = slice(max(start, -x.shape[axis]), end, steps[place] if steps else 1)
    return x[tuple(index)]


@row("tile")
def tile(x: Array, *, repeats: Sequence[int]) -> Array:
    return jnp.tile(x, repeats)


@row("expand")
def expand(x: Array, *, shape: Sequence[int]) -> Array:
    return jnp.broadcast_to(x, jnp.broadcast_shapes(x.shape, tuple(shape)))


@row("trilu")
def trilu(x: Array, *, k: int, upper: int) -> Array:
    return jnp.triu(x, k) if upper else jnp.tril(x, k)


@row("gather")
def gather(x: Array, indices: Array, *, axis: int) -> Array:
    return jnp.take(x, indices, axis)


@row("gather_elements")
def gather_elements(x: Array, indices: Array, *, axis: int) -> Array:
    """take_along_axis would broadcast the other axes, of which the standard reads only as much as the indices span."""
    spanned = [slice(None if other == axis % x.ndim else length) for other, length in enumerate(indices.shape)]
    return jnp.take_along_axis(x[tuple(spanned)], indices, axis)


@row("eye_like")
def eye_like(x: Array, *, k: int, output_dtypes: list[str]) -> Array:
    rows, columns = x.shape
    return jnp.eye(rows, columns, k, output_dtypes[0])
