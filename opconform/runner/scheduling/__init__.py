"""Spreads cases over workers, within the memory of a machine or a cluster."""
