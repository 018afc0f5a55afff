"""Lets a backend's process see that an answer is plainly right, and so make the next call without being asked.

It decides no result: the worker judges every answer, in a process that no kernel can damage.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from opconform.core.dtypes import Shape, name_of
from opconform.core.exchange import Reply

# What one output must hold: its dtype, its shape, and these very bytes or, with an allowance, numbers near these
# float64 ones. A plain tuple pickles several times faster than a class.
Window: TypeAlias = tuple[str, Shape, bytes, bytes | None]
# A window for each output, or None if only the worker can tell.
Clearance: TypeAlias = Sequence[Window] | None


@np.errstate(all="ignore")
def is_cleared(reply: Reply, clearance: Clearance) -> bool:
    if clearance is None or reply.outcome != "returned" or reply.changes or len(reply.arrays) != len(clearance):
        return False
    for array, (dtype, shape, values, allowance) in zip(reply.arrays, clearance, strict=True):
        if array.shape != shape or name_of(array.dtype) != dtype or not array.dtype.isnative:
            return False
        if allowance is None:
            is_right = array.tobytes() == values
        else:
            errors = np.abs(array.ravel().astype(np.float64) - np.frombuffer(values))
            is_right = bool(np.count_nonzero(errors <= np.frombuffer(allowance)) == array.size)
        if not is_right:
            return False
    return True
