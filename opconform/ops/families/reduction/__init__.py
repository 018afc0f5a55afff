"""Reductions and products along axes."""
