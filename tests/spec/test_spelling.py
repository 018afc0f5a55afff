import math

import pytest

from opconform.spec.spelling import parse_dtype, parse_number, parse_shape, suggest


@pytest.mark.parametrize(
    ("dtype", "spellings"),
    [
        ("float32", "fp32 F32 float np.float32 torch.float32 torch.float paddle.float32 TensorProto.FLOAT"),
        ("float16", "FP16 half torch.half numpy.float16"),
        ("bfloat16", "bf16 BFloat16 jnp.bfloat16"),
        ("float64", "double fp64"),
        ("int8", "i8 INT8"),
        ("uint16", "u16"),
        ("int64", "torch.long"),
        ("bool", "np.bool_ boolean"),
    ],
)
def test_dtypes(dtype, spellings):
    assert {parse_dtype(word) for word in spellings.split()} == {dtype}


@pytest.mark.parametrize(("word", "hint"), [("flaot32", '"float32"'), ("int", '"int32" or "int64"'), ("?", "bool")])
def test_an_unknown_dtype_gets_a_hint(word, hint):
    with pytest.raises(ValueError, match=hint):
        parse_dtype(word)


def test_shapes():
    assert {parse_shape(text) for text in ("4x8", "4 X 8", "4×8", "(4, 8)", "(4,8,)", "[4, 8]", "4, 8")} == {(4, 8)}
    assert [parse_shape(text) for text in ("640", "(640,)", "0x3", "()", "scalar")] == [(640,), (640,), (0, 3), (), ()]


@pytest.mark.parametrize("text", ["4x", "4x8, 2x3", "-1", "2.5", "nan", "(4, 8", "1,024", "x".join("1" * 33), "1e30"])
def test_what_is_no_shape(text):
    with pytest.raises(ValueError, match=r"shape|axis"):
        parse_shape(text)


def test_numbers():
    expected = {
        "1e-8": 1e-8,
        "1.0e8": 1e8,
        "-.5": -0.5,
        "+2": 2,
        "−2": -2,
        "010": 10,
        "1_000": 1000,
        "0xff": 255,
        "0x1p-10": 2**-10,
        "-0": -0.0,
        "18446744073709551615": 2**64 - 1,
        "-.inf": -math.inf,
        "Infinity": math.inf,
        "-np.inf": -math.inf,
        "NaN": math.nan,
        ".nan": math.nan,
    }
    assert repr({text: parse_number(text) for text in expected}) == repr(expected)


@pytest.mark.parametrize("text", ["", "1:30", "0,5", "1e999", "0x1p99999", "--1", "9" * 5000])
def test_what_is_no_number(text):
    with pytest.raises(ValueError, match=r"not a number|too large"):
        parse_number(text)


def test_suggestions_keep_the_known_spelling():
    assert suggest("transa_", ["alpha", "transA"]) == ' Did you mean "transA"?'
    assert suggest("eps", ["axis", "epsilon"]) == ' Did you mean "epsilon"?'
    assert suggest("q", ["axis", "epsilon"]) == " Choose from axis, epsilon."
