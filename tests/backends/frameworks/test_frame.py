"""What holds for all three frameworks."""

import builtins
import dis
import inspect
from importlib import import_module

import numpy as np
import pytest

from opconform import Call, OutputInfo
from opconform.ops.windows import sliding_windows, transposed_windows
from opconform_frameworks import Table
from opconform_frameworks.geometry import transposed_window, window

FRAMEWORKS = {"torch": "torch", "paddle": "paddlepaddle", "jax": "jax"}


@pytest.mark.parametrize(("library", "distribution"), FRAMEWORKS.items())
def test_a_missing_framework_is_exit_3_with_the_install_command(opconform, tmp_path, library, distribution):
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules[{library!r}] = None\n")
    (tmp_path / "spec.yaml").write_text("op: relu\ncases:\n  - {name: one, dtype: float32, shape: [3]}\n")
    done = opconform("run", "spec.yaml", "-b", library, env={"PYTHONPATH": str(tmp_path)})
    assert done.code == 3
    assert f"`pip install {distribution}`, or `pip install '.[{library}]'`" in " ".join(done.output.split())


def test_an_operator_cannot_have_two_rows():
    row = Table()
    row.direct({"sqrt": "numpy.sqrt"})
    with pytest.raises(ValueError, match="sqrt has two rows"):
        row("sqrt")(lambda x: x)


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_automatic_padding_is_that_of_the_references(auto_pad):
    lengths, kernel, strides, dilations = [7, 8, 5], [2, 4, 1], [1, 3, 3], [1, 2, 1]
    attrs = {"auto_pad": auto_pad, "strides": strides, "dilations": dilations}
    for ours, theirs in (
        (window(lengths, kernel, strides, dilations, None, auto_pad), sliding_windows),
        (transposed_window(lengths, kernel, strides, dilations, None, auto_pad, None, None), transposed_windows),
    ):
        slides = theirs((1, 1, *lengths), kernel, attrs).slides
        assert (ours.before, ours.after) == ([it.before for it in slides], [it.after for it in slides])


def globals_read(code):
    names = {it.argval for it in dis.get_instructions(code) if it.opname == "LOAD_GLOBAL"}
    return names.union(*(globals_read(it) for it in code.co_consts if inspect.iscode(it)))


@pytest.mark.framework
@pytest.mark.parametrize("library", FRAMEWORKS)
def test_every_row_makes_a_reproducer_that_stands_alone(library):
    pytest.importorskip(library, reason=f"needs {library}, which .ci/frameworks installs")
    backend = getattr(import_module(f"opconform_{library}"), f"{library.capitalize()}Backend")()
    for op, row in backend.rows.items():
        dtype = np.dtype("float32" if row.dtypes is None or "float32" in row.dtypes else next(iter(row.dtypes)))
        call = Call(op, [], dict.fromkeys(row.keywords), dtype, [OutputInfo("out", dtype, ())])
        for cotangents in (None, []):
            source = backend.reproducer(call, cotangents, [0]).source
            assert "import opconform" not in source and "from opconform" not in source
            code, defined = compile(source, op, "exec"), {"np": np}
            exec(code, defined)
            assert globals_read(code) - set(defined) - set(dir(builtins)) == set(), op
