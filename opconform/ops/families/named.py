"""The families that a plugin can ask for by name."""

from collections.abc import Mapping

from opconform.ops.attributes import Attribute
from opconform.ops.definition import Family, Input
from opconform.ops.families.along_axis import ALONG_AXIS
from opconform.ops.families.elementwise import BROADCASTING, ELEMENTWISE
from opconform.ops.families.generic import GENERIC

_FAMILIES = {"generic": GENERIC, "elementwise": ELEMENTWISE, "broadcasting": BROADCASTING, "along_axis": ALONG_AXIS}


def family(name: str, inputs: Mapping[str, Input], attributes: Mapping[str, Attribute]) -> Family:
    """Raises ValueError if there is none of that name, or if its sweeps would not fit the operator."""
    if name not in _FAMILIES:
        raise ValueError(f"family must be one of {', '.join(_FAMILIES)}, not {name!r}")
    data = sum(it.dtype is None for it in inputs.values())
    axis = attributes.get("axis")
    if name == "along_axis" and not (data == len(inputs) == 1 and axis and axis.kind == "int" and not axis.is_list):
        raise ValueError('the family "along_axis" is for one input, and an integer attribute named axis')
    if name == "broadcasting" and not data == len(inputs) == 2:
        raise ValueError('the family "broadcasting" is for two inputs of one dtype')
    if name == "elementwise" and not data:
        raise ValueError('the family "elementwise" needs an input of the case\'s dtype')
    return _FAMILIES[name]
