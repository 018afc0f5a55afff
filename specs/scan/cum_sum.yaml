op: cum_sum
cases:
  - sweep: all
