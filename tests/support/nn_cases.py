"""Asks what the output check would expect of literal inputs."""

import numpy as np

from opconform.core.case import Source
from opconform.core.numerics import Numerics
from opconform.expected.drawn_case import DrawnCase
from opconform.expected.outputs import expected_outputs
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.registry import get_operator
from opconform.spec.resolve import resolve


def trial_of(op, inputs, dtype="float64", outputs=None, **attrs):
    drafts = {}
    for name, values in inputs.items():
        array = np.asarray(values)
        own = "bool" if array.dtype == bool and name == "attn_mask" else None
        drafts[name] = InputDraft(Source("values", tuple(array.ravel().tolist())), array.shape, own)
    case = resolve(get_operator(op), Draft("literal", attrs=attrs, inputs=drafts, outputs=outputs), dtype)
    return DrawnCase(case, 0)


def expectations(*arguments, **attrs):
    return trial_of(*arguments, **attrs).cached(expected_outputs, Numerics()).arrays


def judged(op, inputs, dtype="float64", place=0, **attrs):
    """One output, all of which must be judged."""
    expectation = expectations(op, inputs, dtype, place + 1, **attrs)[place]
    assert expectation.allowance is None or np.isfinite(expectation.allowance).all()
    return expectation.values


def unjudged(op, inputs, dtype="float64", place=0, **attrs):
    """Which elements of one output are not judged, flattened."""
    expectation = expectations(op, inputs, dtype, place + 1, **attrs)[place]
    allowance = np.zeros(expectation.values.shape) if expectation.allowance is None else expectation.allowance
    return np.isinf(allowance).ravel().tolist()
