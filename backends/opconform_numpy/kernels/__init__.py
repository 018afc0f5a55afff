"""The kernels, one module for each group of operators."""
