op: reduce_l2
cases:
  - sweep: all
