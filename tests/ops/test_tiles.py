"""The sweeps take each axis that kernels tile past the tiles."""

import numpy as np
import pytest

from opconform.ops.families.tiles import TILES
from opconform.spec.draw import draw_inputs
from support.in_process import shipped_cases

# An operator, one of its inputs, and the axes of that input.
AXES = [
    ("mat_mul", "a", (-2, -1)),
    ("gemm", "b", (0, 1)),
    ("attention", "q", (0, 1, 2, 3)),
    ("attention", "past_key", (2,)),
    ("conv", "x", (0, 1, 2, -1)),
    ("conv_transpose", "w", (0, 1)),
    ("max_pool", "x", (0, 1, 2, -1)),
    ("resize", "x", (0, 1, 2, 3)),
    ("softmax", "input", (-1,)),
    ("reduce_sum", "data", (-1,)),
    ("layer_normalization", "x", (0, 1)),
    ("softmax_cross_entropy_loss", "scores", (0, 1)),
]


def inputs_of(op, name, dtype):
    cases = [case for case in shipped_cases(op) if case.dtype == dtype and "tiles" in case.name]
    return [(case, spec) for case in cases for spec in case.present_inputs if spec.name == name]


@pytest.mark.parametrize(("op", "name", "axes"), AXES)
def test_each_axis_goes_just_past_every_tile_and_in_16_bits_past_the_last(op, name, axes):
    for dtype, tiles in {"float32": TILES, "float16": TILES[-1:], "bfloat16": TILES[-1:]}.items():
        shapes = [spec.shape for case, spec in inputs_of(op, name, dtype) if case.grad]
        for axis in axes:
            lengths = {shape[axis] for shape in shapes if -len(shape) <= axis < len(shape)}
            # A cache stops short of the tile, where the new keys are to cross it.
            missed = [tile for tile in tiles if not any(tile - 4 < length <= tile + 8 for length in lengths)]
            assert missed == [], (dtype, axis)


@pytest.mark.parametrize(
    ("op", "name"),
    [
        ("softmax_cross_entropy_loss", "labels"),
        ("rotary_embedding", "position_ids"),
        ("gather", "indices"),
        ("scatter_elements", "indices"),
        ("one_hot", "indices"),
    ],
)
def test_indices_need_more_than_15_and_more_than_16_bits(op, name):
    drawn = [draw_inputs(case, 0)[case.inputs.index(spec)].ravel() for case, spec in inputs_of(op, name, "bfloat16")]
    assert {16, 17} <= {int(index).bit_length() for index in np.concatenate(drawn) if index > 0}
