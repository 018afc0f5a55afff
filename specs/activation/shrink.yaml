op: shrink
cases:
  - sweep: all
