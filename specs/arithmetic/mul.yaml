op: mul
cases:
  - sweep: all
