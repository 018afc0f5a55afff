op: hard_swish
cases:
  - sweep: all
