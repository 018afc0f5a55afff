op: reduce_sum
cases:
  - sweep: all
