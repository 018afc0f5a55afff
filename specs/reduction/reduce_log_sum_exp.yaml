op: reduce_log_sum_exp
cases:
  - sweep: all
