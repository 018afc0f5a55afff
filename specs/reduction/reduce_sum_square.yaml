op: reduce_sum_square
cases:
  - sweep: all
