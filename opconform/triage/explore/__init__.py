"""Searches for failures among new cases, which it breeds from an operator's edge cases."""
