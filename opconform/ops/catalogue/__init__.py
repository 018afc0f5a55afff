"""The built-in operators, one module for each group. Every module here is imported on first use."""
