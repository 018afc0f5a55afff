op: global_max_pool
cases:
  - sweep: all
