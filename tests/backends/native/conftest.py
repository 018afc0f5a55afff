import os
import subprocess
from importlib import resources
from pathlib import Path

import numpy as np
import pytest

from opconform import Call, OutputInfo


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles a file of this folder, or source text, into a shared library, and returns its path."""

    def build(source, *flags, compiler=None):
        folder = tmp_path_factory.mktemp("library")
        path = Path(__file__).parent / source if source.endswith(".c") else folder / "source.c"
        if not source.endswith(".c"):
            path.write_text(source)
        include = Path(str(resources.files("opconform") / "include/opconform.h")).parent
        command = [compiler or os.environ.get("CC", "cc"), "-shared", "-fPIC", "-pthread", "-Wall", "-Werror", *flags]
        subprocess.run([*command, f"-I{include}", path, "-o", folder / "library.so"], check=True)
        return str(folder / "library.so")

    return build


@pytest.fixture(scope="session")
def call_of():
    """A call with one output, of the first input's dtype. Its shape is left to the library unless it is given."""

    def call_of(op, *inputs, shape=None, out_dtype=None, **attrs):
        dtype = inputs[0].dtype
        return Call(op, inputs, attrs, dtype, [OutputInfo("out", np.dtype(out_dtype or dtype), shape)])

    return call_of
