op: shape
cases:
  - sweep: all
