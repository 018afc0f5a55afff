"""From a call to the values that answer it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform import Unsupported
from opconform_ort import dtypes
from opconform_ort.dtypes import Array
from opconform_ort.graph import Graph, Value
from opconform_ort.registry import Recipe

OWN_NODE = Recipe(Graph.own_node)


def forward_values(graph: Graph, recipe: Recipe) -> list[Value]:
    call = graph.call
    inputs = _feed(graph, call.inputs, widen=recipe.widen)
    outputs = _as_list(recipe.build(graph, *inputs, **call.attrs))
    if not call.outputs:
        return outputs
    if len(outputs) < len(call.outputs):
        raise Unsupported(f'the graph for {call.op} has no output "{call.outputs[len(outputs)].name}"')
    return [_narrow(value, info.dtype, recipe) for value, info in zip(outputs, call.outputs, strict=False)]


def backward_values(
    graph: Graph, recipe: Recipe, cotangents: Sequence[Array | None], wrt: Sequence[int]
) -> list[Value]:
    call = graph.call
    inputs = _feed(graph, call.inputs, widen=recipe.widen)
    gradients = _as_list(recipe.build(graph, _feed(graph, cotangents, widen=recipe.widen), *inputs, **call.attrs))
    for position in wrt:
        if position >= len(gradients) or gradients[position] is None:
            raise Unsupported(f"the backward graph for {call.op} has no gradient for input {position}")
    return [_narrow(gradients[position], call.inputs[position].dtype, recipe) for position in wrt]


def _feed(graph: Graph, arrays: Sequence[Any], *, widen: bool) -> list[Value | None]:
    for array in arrays:
        # The runtime converts a list to whatever type the graph declares, but a list gives no type to declare.
        if array is not None and not isinstance(array, np.ndarray | np.generic):
            raise graph.refusal(TypeError, f"{graph.call.op} takes tensors, not {type(array).__name__}")
        if array is not None and dtypes.name_of(array.dtype) not in dtypes.CODES:
            raise Unsupported(f"the adapter cannot feed {array.dtype}")
    values = [None if array is None else graph.feed(array) for array in arrays]
    floats = [value for value in values if value and value.dtype in dtypes.FLOATS]
    if not widen or not any(value.dtype in dtypes.HALF_FLOATS for value in floats):
        return values
    graph.require_one_float_dtype(*floats)  # the casts would hide a mixture from the runtime
    graph.call.note(f"{floats[0].dtype} computed in float32, between Cast nodes")
    return [value.cast("float32") if value and value in floats else value for value in values]


def _narrow(value: Value, dtype: np.dtype[Any], recipe: Recipe) -> Value:
    name = dtypes.name_of(dtype)
    return value.cast(name) if recipe.widen and name in dtypes.HALF_FLOATS else value


def _as_list(built: Any) -> list[Any]:
    return [built] if isinstance(built, Value) else list(built)
