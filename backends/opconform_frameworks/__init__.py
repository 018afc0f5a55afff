"""What the backends for PyTorch, Paddle and JAX share.

Such a backend is a package with a subclass of `FrameworkBackend`, and:

    bridge.py      `forward(function, inputs, **options)` and `backward(function, inputs, cotangents, wrt, **options)`.
                   They make tensors of the arrays, call `function(*tensors)`, which returns a tuple, or differentiate
                   it with the framework's autograd, and return arrays.
    rows/          `row = Table()` in its `__init__`, and modules that fill the table. All are imported.
    known/*.yaml   Its known failures.

Only the bridge and the rows import the framework. A reproducer is their source, so they may use libraries, `require`,
`Unsupported` and top-level definitions of these packages, imported by name, and nothing else of opconform.
"""

from opconform_frameworks.backend import FrameworkBackend
from opconform_frameworks.table import FLOATS, Table, require

__all__ = ["FLOATS", "FrameworkBackend", "Table", "require"]
