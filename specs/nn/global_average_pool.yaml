op: global_average_pool
cases:
  - sweep: all
