"""An operator in one file. Its allowances and its gradient follow from this reference. Try it with

opconform run examples/my_operator.yaml --plugin examples/my_operator.py -b examples/my_operator_kernels.py:Kernels
"""

import numpy as np

from opconform import operator


@operator(vary=[{}, {"cap": 5}])
def soft_cap(x, *, cap: float = 30.0):
    """Squash x smoothly into (−cap, cap)."""
    if cap <= 0:
        raise ValueError("cap must be above 0")
    return cap * np.tanh(x / cap)
