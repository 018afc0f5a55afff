op: max_pool
cases:
  - sweep: all
