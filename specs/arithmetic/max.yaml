op: max
cases:
  - sweep: all
