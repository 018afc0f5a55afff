op: arg_max
cases:
  - sweep: all
