op: reduce_min
cases:
  - sweep: all
