"""Reductions and the matrix product."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array

from opconform_frameworks import require
from opconform_frameworks.geometry import reduced_axes
from opconform_jax.rows import row

Axes = Sequence[int] | None

row.direct({"mat_mul": "jax.numpy.matmul"})


@row("reduce_sum")
def reduce_sum(x: Array, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Array:
    over = reduced_axes(axes, noop_with_empty_axes, x.ndim)
    return jnp.sum(x, over, keepdims=bool(keepdims), promote_integers=False)


@row("reduce_max")
def reduce_max(x: Array, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Array:
    over = reduced_axes(axes, noop_with_empty_axes, x.ndim)
    require(all(x.shape[axis] for axis in over), "JAX gives the largest of no elements no value")
    return jnp.max(x, over, keepdims=bool(keepdims))
