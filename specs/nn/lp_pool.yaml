op: lp_pool
cases:
  - sweep: all
