"""layer_normalization and rms_normalization."""

import numpy as np

from .arithmetic import accumulate, as_rows, broadcast_terms, rounding, tiled_sum, tiles, unchanged

BLOCK = 64
ROW_TILE = 32
LANES = 32


def _rows(call, x):
    return as_rows(x, range(x.ndim)[call.attrs["axis"] :])


def _mean(rows, carry=unchanged):
    """Each block adds its share of the mean."""
    count = rows.shape[-1]
    return accumulate((rows[:, block].sum(-1, keepdims=True) / count for block in tiles(count, BLOCK)), carry)


def _welford(rows):
    """The mean and the variance. Each lane takes every 32nd element, and then the lanes merge as in a warp."""
    count = np.zeros(LANES, rows.dtype)
    mean, m2 = np.zeros((2, len(rows), LANES), rows.dtype)
    for tile in tiles(rows.shape[-1], LANES):
        x, busy = rows[:, tile], slice(tile.stop - tile.start)
        count[busy] += 1
        delta = x - mean[:, busy]
        mean[:, busy] += delta / count[busy]
        m2[:, busy] += delta * (x - mean[:, busy])
    while len(count) > 1:
        count, mean, m2 = _merge_halves(count, mean, m2)
    return mean, m2 / count


def _merge_halves(*lanes):
    """Chan's formula. An idle lane is skipped, since its weight of 0 could meet a square that overflows."""
    (count_a, count_b), (mean_a, mean_b), (m2_a, m2_b) = (np.split(x, 2, axis=-1) for x in lanes)
    count, delta, busy = count_a + count_b, mean_b - mean_a, count_b > 0
    mean = mean_a + delta * (count_b / count)
    m2 = m2_a + m2_b + delta * delta * (count_a * count_b / count)
    return count, np.where(busy, mean, mean_a), np.where(busy, m2, m2_a)


def _standardized(call, variant, x):
    """The standardized rows, their means and the reciprocals of their deviations."""
    rows = _rows(call, x)
    if variant == "layer-norm-welford":
        mean, variance = _welford(rows)
    else:
        mean = tiled_sum(rows, BLOCK) / rows.shape[-1]
        variance = _mean(np.square(rows - mean), rounding(call.dtype, variant == "layer-norm-16-bit-variance"))
    rstd = 1 / np.sqrt(variance + call.attrs["epsilon"])
    return (rows - mean) * rstd, mean, rstd


def _weight_gradient(call, variant, products):
    weight = call.inputs[1]
    terms = broadcast_terms(products, weight.shape)
    if variant == "layer-norm-drops-partial-tile":
        terms = terms[:, : terms.shape[-1] // ROW_TILE * ROW_TILE]
    if variant == "rms-norm-drops-last-rows":
        terms = terms[:, :-16]
    carry = rounding(weight.dtype, variant in ("rms-norm-16-bit-between-tiles", "rms-norm-16-bit-between-rows"))
    return tiled_sum(terms, 1 if variant == "rms-norm-16-bit-between-rows" else ROW_TILE, carry).reshape(weight.shape)


def layer(call, variant, x, scale, bias=None):
    unit, *statistics = _standardized(call, variant, x)
    y = unit.reshape(x.shape) * scale
    shaped = (it.reshape(output.shape) for it, output in zip(statistics, call.outputs[1:], strict=False))
    return y if bias is None else y + bias, *shaped


def layer_backward(call, variant, dy, x, scale, bias=None):
    unit, _, rstd = _standardized(call, variant, x)
    d_unit = _rows(call, dy * scale)
    dx = (d_unit - _mean(d_unit) - unit * _mean(d_unit * unit)) * rstd
    return dx.reshape(x.shape), _weight_gradient(call, variant, dy * unit.reshape(x.shape)), dy


def _unit_rows(call, x):
    rows = _rows(call, x)
    rstd = 1 / np.sqrt(_mean(np.square(rows)) + call.attrs["epsilon"])
    return rows * rstd, rstd


def rms(call, variant, x, scale):
    unit, _ = _unit_rows(call, x)
    # Llama casts to the input's dtype, even if the weight is wider.
    as_input = rounding(call.dtype, variant == "rms-norm-llama")
    return [as_input(unit).reshape(x.shape) * scale]


def rms_backward(call, variant, dy, x, scale):
    unit, rstd = _unit_rows(call, x)
    as_input, as_output = (rounding(it.dtype, variant == "rms-norm-llama") for it in call.inputs)
    d_unit = _rows(call, as_input(dy * scale))
    projection = 0 if variant == "rms-norm-no-projection" else unit * _mean(d_unit * unit)
    products = as_output(dy * as_input(unit).reshape(x.shape))
    return ((d_unit - projection) * rstd).reshape(x.shape), _weight_gradient(call, variant, products)
