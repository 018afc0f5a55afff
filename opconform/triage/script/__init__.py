"""Writes a failure as a Python script that makes the call, prints what it got and expected, and exits 1 if wrong."""
