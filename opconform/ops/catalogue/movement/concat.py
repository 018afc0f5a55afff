"""Joining tensors."""

import numpy as np

from opconform.core.dtypes import ALL
from opconform.ops.decorator import operator
from opconform.ops.definition import Exact, Setting, Tensor
from opconform.ops.families.movement.joining import JOINING
from opconform.ops.validation import check_axis


def _alike_off_the_axis(setting: Setting) -> None:
    first, *others = setting.shapes.values()
    axis = check_axis(setting.attrs["axis"], len(first))
    for shape in others:
        if len(shape) != len(first) or shape[:axis] + shape[axis + 1 :] != first[:axis] + first[axis + 1 :]:
            raise ValueError(f"shapes {list(first)} and {list(shape)} cannot be joined along axis {axis}")


@operator(dtypes=ALL, accuracy=Exact(), family=JOINING, validate=_alike_off_the_axis)
def concat(*inputs: Tensor, axis: int) -> Tensor:
    """Join tensors along an axis."""
    return np.concatenate(inputs, axis)
