"""Compares arrays with what is expected. These pure functions are the one place that says what passes."""
