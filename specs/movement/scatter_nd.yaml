op: scatter_nd
cases:
  - sweep: all
