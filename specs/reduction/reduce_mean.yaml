op: reduce_mean
cases:
  - sweep: all
