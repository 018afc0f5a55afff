known:
  - case: "has_nan/last*"
    backend: my_kernels.py:Kernels
    reason: The kernel is built with -ffast-math, under which x != x is false.
