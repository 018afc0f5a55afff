"""What the references of the reductions and normalisations say of literal inputs."""

import numpy as np

from opconform.checks.chain_rule import chain_rule_gradients
from opconform.checks.cotangents import cotangents_of
from opconform.checks.expected_outputs import expected_outputs
from opconform.checks.trial import Trial
from opconform.core.case import Source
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
        self.trial = Trial(resolve(operator, draft, dtype), seed=0)
        self.outputs = self.trial.once(expected_outputs, None).arrays

    def gradients(self):
        return self.trial.once(chain_rule_gradients, None).arrays

    def gradient_by_one_output(self):
        """Of the first input, where the output has one element."""
        return self.gradients()[0].values / float(cotangents_of(self.trial, None)[0].item())


def judged(op, *inputs, **options):
    """The first output as nested lists, with UNJUDGED where any value would pass."""
    first = reference(op, *inputs, **options).outputs[0]
    values = first.values.astype(object)
    if first.allowance is not None:
        values[np.isinf(first.allowance)] = UNJUDGED
    return values.tolist()
