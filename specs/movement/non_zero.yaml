op: non_zero
cases:
  - sweep: all
