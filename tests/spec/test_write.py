from dataclasses import replace

import numpy as np
import pytest

from opconform.core.case import Source
from opconform.ops.draft import Draft, InputDraft
from opconform.spec.load import load_cases, shipped_suite
from opconform.spec.write import drafts_text, spec_text
from support.specs import meaning


@pytest.mark.parametrize(
    "keys",
    [
        "",
        "name: 'no', tags: ['1e3', '(a, b', null], skip: \"two\\nlines\"",
        "name: '<b>: #x', shape: [], attrs: {axis: 3}, raises: ValueError",
        "attrs: {gain: 1, transA: 1, mode: on, axes: [], to: 10, pad: -0, label: 'null'}",
        "dtype: uint64, inputs: {x: {values: [[18446744073709551615], [1]]}}",
        "shape: 2x3, inputs: {x: {magnitudes: [1e-8, 1, -1]}, bias: {shape: 6, values: [1, 2, 3, 4, -inf, nan]}}",
        "inputs: {x: {shape: [2, 0, 3], values: []}, picks: {dtype: int8, values: 1}}, layout: reversed",
        "inputs: {x: {set: {0: inf, '1, -1': nan, '::2': -0}}, bias: {}}, grad: [[bias], [x, bias]], grad_step: 1e-3",
        "cotangent: {uniform: [0.5, 1]}",
        "shape: 2x9, inputs: {x: {normal: [0, 1], scales: {-1: 4, 0: 1}, set: {0: 3}}}",
        "dtype: float16, inputs: {x: {bits: [0x7c01, 0]}}",
        "inputs: {x: {python: ['inf', 1, {a: null}]}}, raises: TypeError",
        "outputs: 2, expect: {out: [[1, nan]]}, samples: 0, tolerance: {gradient: {ulp: 2}, output: {atol: -0}}",
    ],
)
def test_a_case_loads_back_the_same(load, one, keys):
    case = one(keys)
    assert meaning(load(spec_text([case]))) == meaning([case])


def test_the_shipped_cases_load_back_the_same(load):
    cases = load_cases([shipped_suite()], wanted=lambda op, dtype: dtype == "float16")
    sample = cases[:: max(1, len(cases) // 400)]
    assert sorted(meaning(load(spec_text(sample)))) == sorted(meaning(sample))


def test_a_changed_case_keeps_its_changes(load, one):
    case = one("shape: 9x9")
    shrunk = replace(case.inputs[0], shape=(1, 2), source=Source("values", tuple(np.float32([0.5, 2]))))
    (loaded,) = load(spec_text([replace(case, inputs=(shrunk, *case.inputs[1:]), attrs={**case.attrs, "axis": 1})]))
    assert (loaded.inputs[0], loaded.attrs["axis"]) == (shrunk, 1)


def test_an_array_file_is_named_relative_to_the_folder(load, one, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((2, 3), np.float16))
    case = one("inputs: {x: {file: x.npy}}")
    text = spec_text([case], tmp_path)
    assert "file: x.npy" in text
    assert meaning(load(text)) == meaning([case])


def test_the_text_is_tidy():
    inputs = {"x": InputDraft(Source("values", (3, 4)), (1, 2))}
    draft = Draft("small", attrs={"epsilon": float(np.float32(0.1))}, inputs=inputs, grad=False)
    assert drafts_text("norm", [(draft, "float32")]).splitlines() == [
        "op: norm",
        "cases:",
        "  - name: small",
        "    dtype: float32",
        "    attrs: {epsilon: 0.1}",
        "    inputs:",
        "      x: {values: [[3, 4]]}",
        "    grad: false",
    ]
