"""Rotary position embedding."""

import numpy as np

from opconform import Call
from opconform_numpy.table import Array, backward, forward


def _halves(x: Array, pairs: int, call: Call) -> tuple[Array, Array]:
    """Views of the first and of the second element of each pair, with the heads as the first axis."""
    if x.ndim == 3:
        heads = np.moveaxis(
            x.reshape(*x.shape[:2], call.attrs["num_heads"], x.shape[2] // call.attrs["num_heads"]), 2, 0
        )
    else:
        heads = np.moveaxis(x, 1, 0)
    if call.attrs["interleaved"]:
        return heads[..., 0 : 2 * pairs : 2], heads[..., 1 : 2 * pairs : 2]
    return heads[..., :pairs], heads[..., pairs : 2 * pairs]


@forward("rotary_embedding")
def rotary_embedding(x: Array, cos: Array, sin: Array, positions: Array | None, *, call: Call) -> Array:
    if positions is not None:
        cos, sin = cos[positions], sin[positions]
    result = x.copy(order="C")
    first, second = _halves(result, cos.shape[-1], call)
    first[...], second[...] = first * cos - second * sin, first * sin + second * cos
    return result


@backward("rotary_embedding")
def rotary_embedding_backward(
    cotangent: Array, x: Array, cos: Array, sin: Array, positions: Array | None, *, call: Call
) -> list[Array]:
    (first, second), (for_first, for_second) = (_halves(it, cos.shape[-1], call) for it in (x, cotangent))
    gradients = [rotary_embedding(cotangent, cos, -sin, positions, call=call)]
    for terms in (for_first * first + for_second * second, for_second * first - for_first * second):
        gradient = terms.sum(axis=0)
        if positions is not None:
            per_token, gradient = gradient, np.zeros(cos.shape, cos.dtype)
            np.add.at(gradient, positions, per_token)
        gradients.append(gradient)
    return gradients
