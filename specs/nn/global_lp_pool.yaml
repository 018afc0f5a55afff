op: global_lp_pool
cases:
  - sweep: all
