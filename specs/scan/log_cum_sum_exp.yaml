op: log_cum_sum_exp
cases:
  - sweep: all
