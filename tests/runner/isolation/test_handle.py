"""A backend's process, called directly."""

import json
from pathlib import Path

import numpy as np
import psutil
import pytest

from opconform import Call
from opconform.core.dtypes import ALL, numpy_dtype
from opconform.core.errors import RunnerError, UsageError
from opconform.core.exchange import Change, Request
from opconform.runner.isolation.backend_argument import BackendArgument, parse_backend_argument
from support.handles import start_backend
from support.runs import unruly

SCRIPTED = '''
import json, os, sys
import numpy as np

class Scripted:
    """Evaluates the expression that it is given in place of an operator's name."""

    def forward(self, call):
        return eval(call.op, globals(), {"call": call, "x": call.inputs[0] if call.inputs else None})

    def backward(self, call, cotangents, wrt):
        cotangents[1][2] = 7
        return [cotangents[1] for _ in wrt]
'''


@pytest.fixture(scope="module", params=[False, True], ids=["isolated", "in-process"])
def handle(request, tmp_path_factory):
    file = tmp_path_factory.mktemp("backend") / "scripted.py"
    file.write_text(SCRIPTED)
    with start_backend(f"{file}:Scripted", timeout=60, in_process=request.param) as started:
        yield started


def ask(handle, expression, *inputs, layout="contiguous", **backward):
    call = Call(expression, inputs, {"delta": 1.0}, np.dtype("float32"))
    return handle.invoke(Request(call, [layout] * len(inputs), **backward))


@pytest.mark.parametrize("shape", [(), (0, 3), (3, 5), (300, 500)])
def test_arrays_of_every_dtype_cross_both_ways(handle, shape):
    arrays = [np.asarray(np.random.default_rng(0).integers(0, 100, shape), numpy_dtype(name)) for name in ALL]
    reply = ask(handle, "call.inputs", *arrays, layout="transposed")
    assert (reply.outcome, list(reply.changes)) == ("returned", [])
    assert [(a.dtype, a.shape, a.tobytes()) for a in reply.arrays] == [(a.dtype, a.shape, a.tobytes()) for a in arrays]


def test_many_small_arrays_and_large_ones_leak_no_descriptor(handle):
    before = psutil.Process().num_fds()
    for count, size in [(200, 1000), (1, 100_000)] * 3:
        reply = ask(handle, "call.inputs", *[np.full(size, 2.0) for _ in range(count)])
        assert sum(array.sum() for array in reply.arrays) == 2 * count * size
    del reply
    assert psutil.Process().num_fds() == before


def test_absent_inputs_and_non_arrays_arrive_as_they_are(handle):
    reply = ask(handle, "call.note(repr(call.inputs)) or []", None, [1, 2], "text")
    assert list(reply.notes) == ["[None, [1, 2], 'text']"]


def test_a_scalar_counts_as_an_array(handle):
    (array,) = ask(handle, "(x.sum(),)", np.ones(3, np.float16)).arrays
    assert (type(array), array.shape, array.dtype, array) == (np.ndarray, (), np.float16, 3)


@pytest.mark.parametrize(
    ("expression", "complaint"),
    [
        ("x", "a bare array, not a sequence of arrays. Return [array]."),
        ("None", "None, not a sequence"),
        ("{'out': x}", "a dict, not a sequence"),
        ("[x, 1.0]", "a float at position 1"),
        ("[np.array([call])]", "dtype object"),
    ],
)
def test_anything_else_is_malformed(handle, expression, complaint):
    reply = ask(handle, expression, np.ones(3))
    assert reply.outcome == "malformed" and complaint in reply.message


def test_changes_are_reported_and_stay_with_the_backend(handle):
    x, cotangent = np.ones(3), np.ones(3)
    assert list(ask(handle, "[np.negative(x, out=x)]", x).changes) == [Change("input", 0, 3, (0,), 1.0, -1.0)]
    reply = ask(handle, "", x, cotangents=[None, cotangent], wrt=[0])
    assert list(reply.changes) == [Change("cotangent", 1, 1, (2,), 1.0, 7.0)]
    assert x.tolist() == cotangent.tolist() == [1, 1, 1]


def test_an_exception_comes_with_its_bases_and_traceback(handle):
    reply = ask(handle, "x.sum(axis=3)", np.ones(3))
    assert reply.outcome == "raised" and reply.message.startswith("AxisError: axis 3")
    assert "ValueError" in reply.raised and "scripted.py" in reply.log and "answer.py" not in reply.log


def test_the_process_is_light_and_has_the_environment_of_the_user(tmp_path, monkeypatch):
    (tmp_path / "scripted.py").write_text(SCRIPTED)
    (tmp_path / "numpy.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("MKL_NUM_THREADS", "3")
    monkeypatch.setenv("OPCONFORM_LIMITED_THREADS", "OPENBLAS_NUM_THREADS")
    with start_backend("scripted.py:Scripted", timeout=60) as handle:
        heavy = "[name for name in sys.modules if name.startswith(('scipy', 'opconform.ops', 'click', 'yaml'))]"
        threads = "[os.environ.get('OPENBLAS_NUM_THREADS'), os.environ['MKL_NUM_THREADS']]"
        (note,) = ask(handle, f"call.note(json.dumps([{heavy}, {threads}])) or []").notes
    assert json.loads(note) == [[], [None, "3"]]


def test_a_backend_without_backward_has_no_gradients():
    with start_backend(unruly(), timeout=60, in_process=True) as handle:
        assert ask(handle, "", np.ones(1), cotangents=[np.ones(1)], wrt=[0]).outcome == "unsupported"
        assert (handle.description.versions, handle.description.traits) == ({"unruly": "1.5.0"}, {"mode": "calm"})


@pytest.mark.parametrize(
    ("source", "options", "remedy"),
    [
        ("class Other: pass", "", "has no class K. It defines: Other."),
        ("class K: pass", "", "K has no method forward"),
        ("import no_such_library", "", r"No module named 'no_such_library' \(at .*k.py:1\)"),
        ("class K(:", "", "SyntaxError"),
        ("class K:\n def __init__(self, speed=1): pass", ":sped=2", "'sped'. Its options are: speed."),
        ("class K:\n forward = print\n describe = list", "", r"describe\(\) returned list"),
    ],
)
def test_a_backend_that_cannot_start_says_why(tmp_path, source, options, remedy):
    (tmp_path / "k.py").write_text(source)
    with (
        pytest.raises(RunnerError, match=remedy),
        start_backend(f"{tmp_path}/k.py:K{options}", timeout=1, in_process=True),
    ):
        pass


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("ort", BackendArgument("ort", {})),
        (
            "ort:provider=cuda, shapes=1,2,x=a=b",
            BackendArgument("ort", {"provider": "cuda", "shapes": "1,2", "x": "a=b"}),
        ),
        ("native:library=a.py:B", BackendArgument("native", {"library": "a.py:B"})),
        ("my dir/é.py:K:a=1", BackendArgument("my dir/é.py:K", {"a": "1"}, Path("my dir/é.py"), "K")),
        ("k.py:K,a=1", BackendArgument("k.py:K", {"a": "1"}, Path("k.py"), "K")),
    ],
)
def test_labels(text, label):
    assert parse_backend_argument(text) == label


@pytest.mark.parametrize("text", ["", "k.py", "k.py:a=1", "ort:cuda", "ort:a=1,a=2", "two words"])
def test_malformed_labels(text):
    with pytest.raises(UsageError):
        parse_backend_argument(text)
