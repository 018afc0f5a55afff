op: reduce_max
cases:
  - sweep: all
