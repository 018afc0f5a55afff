op: reduce_l1
cases:
  - sweep: all
