op: asinh
cases:
  - sweep: all
