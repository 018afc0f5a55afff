"""How a backend may round."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Numerics:
    """The ways in which a backend declares that its arithmetic is coarser than IEEE 754. Allowances follow from it.

    Attributes:
        tf32: Whether float32 matrix products round their operands to 11 bits.
    """

    tf32: bool = False
