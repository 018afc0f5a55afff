"""The weights that a gradient check puts on the outputs."""

from collections.abc import Sequence

import numpy as np

from opconform.checks.expected_outputs import expected_outputs
from opconform.checks.trial import Trial
from opconform.core.dtypes import FLOATS, Array, Shape, round_to
from opconform.spec.draw import draw_source, generator

_PIECE = 2**16


def output_shapes(trial: Trial, reduced: str | None) -> tuple[Shape, ...]:
    return trial.once(_shapes, reduced)


def _shapes(trial: Trial, reduced: str | None) -> tuple[Shape, ...]:
    return tuple(it.values.shape for it in trial.once(expected_outputs, reduced).arrays)


def cotangents_of(trial: Trial, reduced: str | None) -> Sequence[Array | None]:
    return trial.once(_draw, output_shapes(trial, reduced))


def signed_weights(rng: np.random.Generator, shape: Shape) -> Array:
    """Of both signs, with sizes from 0.5 to 1.5: none so small that it hides its element."""
    weights = np.asarray(rng.random(shape))  # scaled below, which is faster than rng.uniform(-1, 1)
    # In pieces, to spare a temporary as large as the tensor.
    flat = weights.reshape(-1)
    for start in range(0, flat.size, _PIECE):
        piece = flat[start : start + _PIECE]
        piece *= 2
        piece -= 1
        piece += np.copysign(0.5, piece)
    return weights


def _draw(trial: Trial, shapes: Sequence[Shape]) -> list[Array | None]:
    rng = generator(trial.case, trial.seed, "cotangents" if trial.is_first else "other cotangents")
    source = trial.case.cotangent

    def drawn(shape: Shape, dtype: str) -> Array:
        return draw_source(source, shape, dtype, rng) if source else round_to(signed_weights(rng, shape), dtype)

    return [
        drawn(shape, dtype) if output.differentiable and dtype in FLOATS else None
        for output, dtype, shape in zip(trial.outputs.values(), trial.output_dtypes, shapes, strict=True)
    ]
