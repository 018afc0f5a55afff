op: gather_nd
cases:
  - sweep: all
