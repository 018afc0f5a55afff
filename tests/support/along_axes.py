"""What the references of the reductions and normalisations say of literal inputs."""

import numpy as np

from opconform.core.case import Source
from opconform.core.numerics import Numerics
from opconform.expected.cotangents import cotangents_of
from opconform.expected.drawn_case import DrawnCase
from opconform.expected.gradients import chain_rule_gradients
from opconform.expected.outputs import expected_outputs
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.registry import get_operator
from opconform.spec.resolve import resolve

UNJUDGED = "unjudged"


class reference:
    def __init__(self, op, *inputs, dtype="float32", outputs=None, **attrs):
        operator = get_operator(op)
        arrays = [np.array(x, object) for x in inputs]
        drafts = [InputDraft(Source("values", tuple(x.flat)), x.shape) for x in arrays]
        draft = Draft("test", attrs=attrs, inputs=dict(zip(operator.inputs, drafts, strict=False)), outputs=outputs)
        self.drawn = DrawnCase(resolve(operator, draft, dtype), seed=0)
        self.outputs = self.drawn.cached(expected_outputs, Numerics()).arrays

    def gradients(self):
        return self.drawn.cached(chain_rule_gradients, Numerics()).arrays

    def gradient_by_one_output(self):
        """Of the first input, where the output has one element."""
        return self.gradients()[0].values / float(cotangents_of(self.drawn, Numerics())[0].item())


def judged(op, *inputs, **options):
    """The first output as nested lists, with UNJUDGED where any value would pass."""
    first = reference(op, *inputs, **options).outputs[0]
    values = first.values.astype(object)
    if first.allowance is not None:
        values[np.isinf(first.allowance)] = UNJUDGED
    return values.tolist()
