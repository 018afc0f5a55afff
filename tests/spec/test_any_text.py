"""No text gives a traceback: it loads, and its cases can be drawn and written back, or it is a SpecError."""

import re

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from opconform.core import dtypes
from opconform.core.errors import SpecError
from opconform.spec.draw import draw_inputs
from opconform.spec.inputs import INPUT_KEYS
from opconform.spec.load import load_cases
from opconform.spec.statement import CASE_KEYS
from opconform.spec.write import spec_text
from support.specs import meaning, write_spec

VALID = """\
op: probe
dtypes: [ float16 , int8 ]
x-shared: &shared { uniform: [ -1 , 1 ] }
tolerance: { ulp: 2 , gradient: { fp16: { atol: 1e-3 } } }
cases:
  - name: first
    shapes: [ [ 2 , 3 ] , 4x1 ]
    inputs:
      data: { <<: *shared , layout: strided , set: { 0: 1 , "-1, ::2": 0 } }
      picks: { values: [ [ 0 ] , [ 1 ] ] , dtype: int32 }
      bias: { magnitudes: [ 1 , 9 , 1 ] }
    attrs: { gain: 0.5 , mode: on , axes: [ 0 ] , to: 1 , pad: 3 , label: a , transA: true }
    matrix: { axis: [ 0 , -1 ] }
    grad: [ [ data ] , [ bias ] ]
    expect: { extra: [ 1 , 2 ] }
  - { name: second , sweep: all , inputs: { x: { normal: [ 0 , 1 ] } } , outputs: 2 , tags: [ a ] , grad_step: 0.1 }
  - { inputs: { x: { python: [ 1 ] } , bias: { integers: [ 0 , 5 ] } } , raises: TypeError , skip: why , samples: 8 }
"""
ODD_WORDS = """
0 1 -1 -0 2.5 300 1e30 1e308 -1e308 1e999 18446744073709551616 inf nan 0x 0x3 ² ٣ true no null ~ all each
() (1,) (1 1) ((1),(2)) [] [[]] {} {a:1} ... :: '' *shared &shared << !!set !x | ? - , é data out
"""
WORDS = [
    *CASE_KEYS,
    *INPUT_KEYS,
    *dtypes.ALL,
    *ODD_WORDS.split(),
    *['"\\0"', '"\\ud800"', '"(1\\n---\\n2)"', "9" * 390, "0x" + "f" * 390, "a" * 5000, "\t", "\n", "spec.yaml", "."],
]
PIECES = re.split(r"(:?\s+)", VALID)
VALUES = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2).map(
            lambda table: "{" + ", ".join(f"{key}: {value}" for key, value in table.items()) + "}"
        )
    ),
    max_leaves=4,
)
WORD_PLACES = [place for place, piece in enumerate(PIECES) if re.search(r"\w", piece)]
SETTINGS = settings(max_examples=300, deadline=None, database=None, suppress_health_check=list(HealthCheck))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("texts")


def loads_or_is_refused(folder, data):
    try:
        cases = load_cases([write_spec(folder, data)])
    except SpecError as error:
        assert error.problems
        assert all(
            re.match(r".*spec\.yaml:\d+:\d+: \S", line) and line.isprintable() for line in str(error).split("\n")
        )
        return False
    sample = [case for case in cases[::9] if case.elements < 10_000]
    for case in sample:
        for spec, array in zip(case.inputs, draw_inputs(case, 0), strict=True):
            assert (
                spec is None
                or spec.source.kind == "python"
                or (array.shape, array.dtype.name) == (spec.shape, spec.dtype)
            )
    if sample:
        assert meaning(load_cases([write_spec(folder, spec_text(sample).encode())])) == meaning(sample)
    return True


def test_the_starting_point_is_valid(folder):
    assert loads_or_is_refused(folder, VALID.encode())


@seed(0)
@SETTINGS
@given(st.dictionaries(st.sampled_from(WORD_PLACES), VALUES, min_size=1, max_size=2))
def test_words_replaced(folder, changes):
    loads_or_is_refused(folder, "".join(changes.get(place, piece) for place, piece in enumerate(PIECES)).encode())


@seed(0)
@SETTINGS
@given(st.integers(0, len(VALID)), st.integers(0, len(VALID)), st.binary(max_size=4) | st.text().map(str.encode))
def test_bytes_spliced(folder, start, end, inserted):
    loads_or_is_refused(folder, VALID.encode()[:start] + inserted + VALID.encode()[end:])
