"""Reductions, scans and the matrix product."""

from collections.abc import Callable, Sequence

import jax.numpy as jnp
from jax import Array, lax, nn

from opconform_frameworks import FLOATS, require
from opconform_frameworks.geometry import reduced_axes
from opconform_jax.rows import row

Axes = Sequence[int] | None

row.direct({"mat_mul": "jax.numpy.matmul"})


@row("reduce_sum")
def reduce_sum(x: Array, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Array:
    over = reduced_axes(axes, noop_with_empty_axes, x.ndim)
    return jnp.sum(x, over, keepdims=bool(keepdims), promote_integers=False)


@row("reduce_mean", dtypes=FLOATS)
def reduce_mean(x: Array, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Array:
    return jnp.mean(x, reduced_axes(axes, noop_with_empty_axes, x.ndim), keepdims=bool(keepdims))


@row("reduce_log_sum_exp")
def reduce_log_sum_exp(x: Array, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Array:
    return nn.logsumexp(x, reduced_axes(axes, noop_with_empty_axes, x.ndim), keepdims=bool(keepdims))


def _extreme(function: Callable[..., Array], x: Array, axes: Axes, keepdims: int, noop: int) -> Array:
    over = reduced_axes(axes, noop, x.ndim)
    require(all(x.shape[axis] for axis in over), "JAX gives the extreme of no elements no value")
    return function(x, over, keepdims=bool(keepdims))


@row("reduce_max")
def reduce_max(x: Array, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Array:
    return _extreme(jnp.max, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_min")
def reduce_min(x: Array, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Array:
    return _extreme(jnp.min, x, axes, keepdims, noop_with_empty_axes)


@row("cum_sum")
def cum_sum(x: Array, *, axis: int, exclusive: int, reverse: int) -> Array:
    require(not exclusive, "JAX's scans are inclusive")
    return lax.cumsum(x, axis % x.ndim, bool(reverse))
