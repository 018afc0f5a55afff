"""JAX's function for each operator."""

from opconform_frameworks import Table

row = Table()
