"""A backend with one kernel. Check it with:

    opconform run --backend kernels.py:MyKernels --op relu

To run it as `--backend mine`, register it in your package's pyproject.toml:

    [project.entry-points."opconform.backends"]
    mine = "kernels:MyKernels"
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opconform import Backend, Call, Description, Unsupported


class MyKernels(Backend):
    """`--backend kernels.py:MyKernels:KEY=VALUE` would pass an option to a constructor, as a string."""

    def describe(self) -> Description:
        return Description(versions={"my-kernels": "0.1"}, device="cpu")

    def forward(self, call: Call) -> Sequence[NDArray[Any]]:
        """One array for each of `call.outputs`. The attributes are in `call.attrs`."""
        x = relu_input(call)
        return [np.where(x < 0, np.zeros_like(x), x)]

    def backward(
        self, call: Call, cotangents: Sequence[NDArray[Any] | None], wrt: Sequence[int]
    ) -> Sequence[NDArray[Any]]:
        """One gradient for each position in `wrt`. A cotangent is None where none flows."""
        x, cotangent = relu_input(call), cotangents[0]
        zeros = np.zeros_like(x)
        return [zeros if cotangent is None else np.where(x > 0, cotangent, zeros)]


def relu_input(call: Call) -> NDArray[Any]:
    if call.op != "relu":
        raise Unsupported("only relu")
    x = call.inputs[0]
    if not isinstance(x, np.ndarray):  # TypeError and ValueError refuse invalid input
        raise TypeError(f"expected a tensor, not {type(x).__name__}")
    return x
