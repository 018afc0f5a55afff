"""Operators that move or create elements, and compute nothing."""
