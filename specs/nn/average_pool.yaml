op: average_pool
cases:
  - sweep: all
