import numpy as np
import pytest

# The caret stands before the place that the error must name.
MISTAKES = [
    ("^shap: 3", 'unknown key "shap". Did you mean "shape"?'),
    ("dtypes: [float32, ^flaot16]", 'Did you mean "float16"?'),
    ("dtypes: [float32, ^float64]", "probe is not defined on float64"),
    ("dtypes: ^[]", "this list is empty"),
    ("dtype: int8, ^dtypes: [int8]", "either `dtype` or `dtypes`"),
    ("shape: ^[2, -1]", "not -1"),
    ("shape: [^0x8]", "the length of an axis"),
    ("shape: [^[2], [3]]", "expected the length of an axis, but found a list"),
    ("layout: ^transpose", 'Did you mean "transposed"?'),
    ("attrs: {^gian: 1}", 'probe has no attribute "gian". Did you mean "gain"?'),
    ("attrs: {^axis:1}", "Put a space after the colon"),
    ("attrs: {axis: ^1.5}", "axis must be an integer"),
    ("attrs: {gain: ^fast}", '"fast" is not a number'),
    ("attrs: {gain: ^true}", "gain must be a number"),
    ("attrs: {mode: ^wrap}", "one of none, on, Edge"),
    ("attrs: {to: ^8}", "to must be a dtype"),
    ("attrs: {transA: 1, ^trans_a: 0}", "given twice"),
    ("matrix: {axis: [0]}, attrs: {axis: ^0}", "both `attrs` and `matrix`"),
    ("dtype: int8, attrs: {pad: ^300}", "cannot hold 300"),
    ("matrix: {axis: [0, ^x]}", '"x" is not a number'),
    ("inputs: {^dtaa: {}}", 'Did you mean "data"?'),
    ("inputs: {x: {}, ^data: {}}", "given twice"),
    ("inputs: {x: ^[4, 8]}", "{shape: [4, 8]} or {values: [1, 2]}"),
    ("inputs: {x: {^unifrom: [0, 1]}}", 'Did you mean "uniform"?'),
    ("inputs: {x: {fill: 0, normal: ^[0, 1]}}", "both `fill` and `normal`"),
    ("inputs: {x: {uniform: ^[1, 0]}}", "above the high end"),
    ("inputs: {x: {uniform: ^[0,5, 1]}}", "expected [low, high]"),
    ("inputs: {x: {uniform: [0, ^inf]}}", "a finite number"),
    ("inputs: {x: {normal: ^[0, -1]}}", "cannot be negative"),
    ("inputs: {x: {integers: ^[0, 1.5]}}", "whole numbers"),
    ("inputs: {x: {magnitudes: ^[0, 1]}}", "above 0"),
    ("inputs: {x: {choice: ^[]}}", "at least one"),
    ("inputs: {x: {values: [[1, 2], ^[3]]}}", "rows differ in length"),
    ("inputs: {x: ^{shape: 1x2, values: [[1], [2]]}}", "has the shape [2, 1], but `shape` is [1, 2]"),
    ("inputs: {x: {shape: 3, values: ^[1, 2]}}", "has 2 values"),
    ("shape: 3, inputs: {x: {values: ^[1, 2]}}", "has 2 values"),
    ("dtype: float16, inputs: {x: {fill: ^70000}}", "float16 cannot hold 70000"),
    ("dtype: float16, inputs: {x: {uniform: ^[0, 1e5]}}", "float16 cannot hold"),
    ("dtype: int8, inputs: {x: {values: ^[1, 128]}}", "from -128 to 127"),
    ("dtype: int8, inputs: {x: {cycle: ^[0.5]}}", "int8 cannot hold 0.5"),
    ("dtype: uint64, inputs: {x: {integers: ^[-1, 1]}}", "uint64 cannot hold -1"),
    ("dtype: float16, inputs: {x: {bits: ^[0x10000]}}", "more bits than the 16 of float16"),
    ("inputs: {picks: {set: {0: ^nan}}}", "int64 cannot hold nan"),
    ("shape: 3, inputs: {x: {set: {-4: ^0}}}", "outside the shape [3]"),
    ("shape: 2x3, inputs: {x: {set: {'..., 3': ^0}}}", "outside the shape [2, 3]"),
    ("shape: 3, inputs: {x: {set: {'0, 0': ^0}}}", "has 2 axes"),
    ("shape: 3, inputs: {x: {set: {'5:': ^0}}}", "selects nothing"),
    ("inputs: {x: {set: {^'::0': 0}}}", "expected an index"),
    ("inputs: {x: {set: {^3, -1: 0}}}", "Quote one that holds a comma"),
    ("inputs: {x: {file: ^absent.npy}}", "relative to the spec"),
    ("sweep: ^rank", 'Did you mean "ranks"?'),
    ("sweep: all, raises: ^ValueError", "a case of its own"),
    ("outputs: ^3", "out, extra"),
    ("grad: ^[picks]", 'no gradient for "picks"'),
    ("grad: ^[bias]", 'no input "bias"'),
    ("grad_step: ^0", "above 0"),
    ("cotangent: ^1", "one source"),
    ("cotangent: {^values: [1, 2]}", 'there is no source of cotangents "values"'),
    ("cotangent: {choice: [1, ^inf]}", "a finite number"),
    ("expect: {extras: ^1}", 'no output "extras"'),
    ("raises: ^KeyError", "KeyError"),
    ("tolerance: {^atoll: 1}", 'Did you mean "atol"?'),
    ("tolerance: {output: {rtol: ^-1}}", "not negative"),
    ("samples: ^1e12", "a whole number from 0"),
    ("shape: ^[100000, 100000]", "larger than the limit of 8 GiB"),
    ("inputs: {x: {shape: ^[0, 1e18, 1e18]}}", "larger than the limit"),
]


@pytest.mark.parametrize(("keys", "cause"), MISTAKES)
def test_a_mistake_gets_one_error_at_its_place(errors, keys, cause):
    line = f"- {{{keys}}}"
    (message,) = errors(f"op: probe\ncases:\n{line.replace('^', '')}\n")
    assert message.startswith(f"spec.yaml:3:{line.index('^') + 1}: ")
    assert cause in message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "1:1: the file is empty"),
        ("op:\xa0probe\ncases: [{}]", "no-break space"),
        ("op: probe\ncases:\n- name: a\n\xa0 shape: 3", "no-break space"),
        ("op: \uff50\uff52\uff4f\uff42\uff45\ncases: [{}]", 'Did you mean "probe"?'),
        ("- 1", "1:1: expected a spec"),
        ("cases: [{}]", "1:1: the spec has no `op`"),
        ("op: huber_los\ncases: [{}]", '1:5: there is no operator "huber_los". Did you mean "huber_loss"? If a plugin'),
        ("op: probe", "1:1: the spec has no `cases`"),
        ("op: probe\ncases: {name: a}", "2:8: expected a list of cases"),
        ("op: probe\ncases: [a]", "2:9: expected keys with values"),
        ("known: []", "Pass it with --known"),
        ("op: probe_parts\ncases: [{}]", '2:9: probe_parts needs the attribute "parts"'),
        ("op: probe_parts\ncases: [{attrs: {parts: 1e15}}]", "limit of 4096 outputs"),
        ("op: probe\ncases: [{shape: 3, attrs: {axis: 1}}]", "the axis is out of range"),
        ("op: probe\ncases: [{matrix: {axis: [0, 0]}}]", "listed twice"),
        ("op: truncated_gaussian_random\ncases: [{attrs: {shape: [1e6, 1e6]}}]", "2:25: with the shape"),
        ("op: huber_loss\ncases: [{inputs: {x: {shape: 1e6x1}, y: {shape: 1e6}}}]", "broadcast to [1000000, 1000000]"),
        ('op: probe\n"\\e[2J": 1\ncases: [{}]', 'unknown key "\\x1b[2J"'),
    ],
)
def test_mistakes_in_the_whole(errors, text, message):
    (found,) = errors(text)
    assert message in found


def test_all_errors_come_at_once_and_none_echoes_another(errors):
    found = errors("""
        op: probe_parts
        attrs: {prts: 1}
        cases:
          - {name: a, name: b}
          - {dtype: in8, layout: odd}
        ---
        op: probe
        cases:
          - {name: a, dtype: int8, tag: x, inputs: {x: {fill: 200, set: {9: 1}}}}
        ---
        op: nothing
        cases: [{shape: x}]
    """)
    places = [message.split(": ")[0].removeprefix("spec.yaml:") for message in found]
    assert places == ["2:9", "4:15", "5:13", "5:26", "9:28", "9:55", "9:69", "11:5", "12:17"]


def test_a_mistake_hides_no_other_that_can_be_told(errors):
    found = errors("""
        op: probe
        cases:
          - {dtype: float64, attrs: {gian: 1}}
          - {layout: odd, shape: 3, attrs: {axis: 1}}
          - {nmae: a}
          - {nmae: b}
    """)
    causes = ["not defined on float64", '"gian"', "out of range", '"odd"', '"nmae"', '"nmae"']
    assert [cause in message for cause, message in zip(causes, found, strict=True)] == [True] * 6


def test_errors_stop_at_a_limit_that_repeats_do_not_reach(errors):
    found = errors("op: probe\ncases:\n" + "- {dtype: odd}\n" * 1500)
    assert (len(found), found[-1]) == (1001, "spec.yaml:1003:11: stopped after 1,000 errors.")
    assert len(errors("op: probe\ndtype: float64\ncases:\n" + "- {}\n" * 1500)) == 1


def test_a_huge_matrix_is_refused_before_it_is_expanded(errors):
    values = list(range(1000))
    (message,) = errors(f"op: probe\ncases: [{{matrix: {{axis: {values}, gain: {values}, pad: {values}}}}}]")
    assert "2:9: with this, the specs give more than the limit of 1,000,000 cases" in message


def test_limits_leave_room_for_a_large_model(one):
    assert one("shape: [128256, 4096]").inputs[0].shape == (128256, 4096)


class Explosive:
    def __reduce__(self):
        return open, ("exploded", "w")


@pytest.mark.parametrize("fault", ["pickle", "cut short", "huge header", "archive", "complex", "too large", "fraction"])
def test_a_bad_array_file(errors, tmp_path, fault):
    path = tmp_path / "x.npy"
    arrays = {"pickle": [Explosive()], "complex": [1j], "too large": [1, 300], "fraction": [1, 1.5, 2]}
    np.save(path, np.array(arrays.get(fault, [1] * 100)))
    if fault == "cut short":
        path.write_bytes(path.read_bytes()[:-8])
    elif fault in ("huge header", "archive"):
        with path.open("wb") as stream:
            header = {"descr": "<f8", "fortran_order": False, "shape": (10**14,)}
            np.savez(stream, [1]) if fault == "archive" else np.lib.format.write_array_header_1_0(stream, header)
    (message,) = errors("op: probe\ncases: [{dtype: int8, inputs: {x: {file: x.npy}}}]")
    causes = {"complex": "holds complex128", "too large": "cannot hold 300", "fraction": "cannot hold 1.5"}
    assert message.startswith("spec.yaml:2:42: ")
    assert causes.get(fault, "not a whole .npy file") in message
    assert not (tmp_path / "exploded").exists()
