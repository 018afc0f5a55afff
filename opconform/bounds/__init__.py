"""Runs a reference on arrays that carry a bound on their rounding error and remember their derivatives."""
