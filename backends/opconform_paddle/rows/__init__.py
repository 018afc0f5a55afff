"""Paddle's function for each operator."""

from opconform_frameworks import Table

row = Table()

# For composed rows. In float16 their intermediates would overflow, which is no fault of any kernel.
WIDE_RANGE = ("bfloat16", "float32", "float64")
