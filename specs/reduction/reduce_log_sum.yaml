op: reduce_log_sum
cases:
  - sweep: all
