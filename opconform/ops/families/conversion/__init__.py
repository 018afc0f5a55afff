"""Casts, rounding and quantization."""
