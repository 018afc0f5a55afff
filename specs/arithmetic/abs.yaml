op: abs
cases:
  - sweep: all
