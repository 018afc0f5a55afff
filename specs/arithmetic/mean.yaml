op: mean
cases:
  - sweep: all
