"""The built-in operators, grouped as the shipped specs are. Every module here is imported on first use."""
