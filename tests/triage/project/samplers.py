"""Discrete samplers that go wrong."""

from dataclasses import replace

from opconform import Backend
from opconform_numpy import NumpyBackend

CORRECT = NumpyBackend()


class Repeating(Backend):
    def forward(self, call):
        (draws,) = CORRECT.forward(call)
        draws[1::2] = draws[::2]
        return [draws]


class Skewed(Backend):
    def forward(self, call):
        if call.op == "dropout":
            # Right scale and wrong rate, or the reverse.
            wrong = CORRECT.forward(replace(call, attrs={**call.attrs, "ratio": 0.75}))
            return [wrong[0] / 2 if call.attrs["ratio"] == 0.5 else wrong[0], *wrong[1:]]
        return CORRECT.forward(replace(call, inputs=[1 - call.inputs[0]]))
