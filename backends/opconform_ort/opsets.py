"""Which opsets give a program the meaning that was asked for."""

from collections.abc import Iterator

from opconform import Unsupported
from opconform_ort import dtypes, schemas
from opconform_ort.program import Node, Program
from opconform_ort.schemas import Schema

# Before this, Softmax flattened its input and many inputs were attributes.
OLDEST_OPSET = 13

# Changes of meaning that a schema's inputs, attributes and types do not show.
_MEANING_SINCE = {"GridSample": 20, "GroupNormalization": 21}
_VALUE_SINCE = {
    ("Pad", "mode", "wrap"): 19,
    ("Resize", "coordinate_transformation_mode", "half_pixel_symmetric"): 19,
    **{(op, "reduction", how): 18 for op in ("ScatterElements", "ScatterND") for how in ("max", "min")},
}
_FLOORED_FLOAT_MOD_SINCE = 28


def candidates(program: Program, newest: int) -> list[int]:
    """The opsets worth trying on a runtime whose limit is `newest`, newest first. Raises Unsupported if none is."""
    usable, obstacles = [], []
    for opset in _distinct_opsets(program, newest):
        obstacle = next(filter(None, (_obstacle(node, opset) for node in program.nodes)), None)
        if obstacle is None:
            usable.append(opset)
        else:
            obstacles.append(obstacle)
    if not usable:
        raise Unsupported(f"{obstacles[0]}, the newest that this runtime takes")
    return usable


def dtype_outside_standard(node: Node) -> str | None:
    """An input's dtype on which ONNX does not define the node."""
    schema = _standard(node)
    for position, dtype in enumerate(node.input_dtypes):
        parameter = schema.input(position)
        if dtype and parameter and dtype not in parameter.dtypes:
            return dtype
    return None


def _standard(node: Node) -> Schema:
    schema = schemas.standard(node.op)
    assert schema is not None
    return schema


def _distinct_opsets(program: Program, newest: int) -> Iterator[int]:
    first = min(newest, max(schemas.STANDARD_OPSET, *(_standard(node).since for node in program.nodes)))
    yield first
    changes = {schema.since for node in program.nodes for schema in schemas.versions(node.op)}
    yield from (since - 1 for since in sorted(changes, reverse=True) if OLDEST_OPSET < since <= first)


def _obstacle(node: Node, opset: int) -> str | None:
    schema, standard = schemas.at_opset(node.op, opset), _standard(node)
    if schema is None or opset < _MEANING_SINCE.get(node.op, 0):
        return f"{node.op} is newer than opset {opset}"
    if schema is standard:
        return None
    for name, value in node.attributes:
        is_missing = name not in schema.attributes and value != standard.defaults.get(name)
        if is_missing or opset < _VALUE_SINCE.get((node.op, name, value), 0):
            return f"{node.op} has no {name}={value} at opset {opset}"
    if node.inputs and schema.input(len(node.inputs) - 1) is None and not standard.variadic:
        return f"{node.op} has no input {standard.inputs[len(node.inputs) - 1].name} at opset {opset}"
    if len(standard.outputs) >= len(node.outputs) > len(schema.outputs):
        return f"{node.op} has no output {standard.outputs[len(node.outputs) - 1].name} at opset {opset}"
    is_floored = node.op == "Mod" and not dict(node.attributes).get("fmod")
    if is_floored and node.input_dtypes[0] in dtypes.FLOATS and opset < _FLOORED_FLOAT_MOD_SINCE:
        return f"Mod has no fmod=0 for floats at opset {opset}"
    # Types that the standard refuses too are left for the runtime to refuse.
    if _takes_dtypes(standard, node) and not _takes_dtypes(schema, node):
        named = ", ".join(dict.fromkeys(filter(None, _dtypes_of(node))))
        return f"{node.op} does not take {named} at opset {opset}"
    return None


def _dtypes_of(node: Node) -> tuple[str | None, ...]:
    return *node.input_dtypes, _requested_dtype(node)


def _requested_dtype(node: Node) -> str | None:
    """The output dtype that an attribute asks for."""
    for name, value in node.attributes:
        if name in ("to", "dtype", "output_dtype"):
            return dtypes.NAMES.get(value)
        if name == "value" and node.op == "ConstantOfShape":
            return str(value.dtype)
    return None


def _takes_dtypes(schema: Schema, node: Node) -> bool:
    bound: dict[str, str] = {}
    parameters = [*map(schema.input, range(len(node.inputs))), schema.outputs[0]]
    return all(
        dtype in parameter.dtypes and bound.setdefault(parameter.type_variable, dtype) == dtype
        for parameter, dtype in zip(parameters, _dtypes_of(node), strict=True)
        if parameter and dtype
    )
