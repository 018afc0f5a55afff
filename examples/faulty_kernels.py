"""A backend with a bug, for trying out reports and reproducers:

opconform run examples/relu.yaml -b examples/faulty_kernels.py:LosesTheTail
"""

import inspect

import numpy as np

from opconform import Backend, Reproducer, Unsupported


def relu(x):
    flat = x.ravel()
    out = np.zeros_like(flat)
    whole = flat.size // 8 * 8  # the bug: what fills no block of 8 is never computed
    out[:whole] = np.maximum(flat[:whole], 0)
    return out.reshape(x.shape)


class LosesTheTail(Backend):
    def forward(self, call):
        if call.op != "relu":
            raise Unsupported("only relu")
        return [relu(*call.inputs)]

    def reproducer(self, call, cotangents, wrt):
        return Reproducer(f"{inspect.getsource(relu)}\n\ndef run(inputs):\n    return [relu(*inputs)]")
