op: arg_min
cases:
  - sweep: all
