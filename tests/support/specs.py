"""Operators that have what the format can state, and ways to load spec text."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import dedent
from typing import Literal

import numpy as np

from opconform.core import dtypes
from opconform.core.serialise import case_to_json
from opconform.ops.attributes import DTypeName, Element
from opconform.ops.decorator import operator
from opconform.ops.definition import Family, Input, Output
from opconform.ops.draft import Draft


def _ranks(operator, dtype):
    yield Draft("vector", (5,), {"axis": 0})
    yield Draft("matrix", (3, 5), {"axis": 0})
    yield Draft("matrix", (3, 5), {"axis": 1})


def _empty(operator, dtype):
    yield Draft("empty", (0, 5), {"axis": 1}, grad=False, tags=("empty",))


def _check_axis(setting):
    if not -len(setting.shapes["data"]) <= setting.attrs["axis"] < len(setting.shapes["data"]):
        raise ValueError("the axis is out of range")


def define_operators():
    @operator(
        dtypes=("float16", "float32", "int8", "uint64"),
        inputs={"picks": Input(dtype="int64", shape=lambda shapes, attrs: (2,), domain=(0, 0))},
        outputs=("out", Output("extra", optional=True)),
        family=Family("probing", {"ranks": _ranks, "empty": _empty}),
        validate=_check_axis,
    )
    def probe(
        data,
        picks,
        bias=None,
        *,
        axis: int = 0,
        gain: float = 1.0,
        transA: bool = False,
        mode: Literal["none", "on", "Edge"] = "none",
        axes: Sequence[int] | None = None,
        to: DTypeName | None = None,
        pad: Element = 0,
        label: str = "",
    ):
        return data, np.sum(data, axis)

    @operator(dtypes=dtypes.INTEGERS, outputs=(Output("part", count=lambda attrs: attrs["parts"]),))
    def probe_parts(x, *, parts: int):
        return (x,) * parts


def write_spec(folder, text, name="spec.yaml"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
    return path


def meaning(cases):
    """Cases without their provenance, in a form in which NaN equals NaN and -0.0 differs from 0.0."""
    return [repr(case_to_json(replace(case, origin=None, generated=False))) for case in cases]
