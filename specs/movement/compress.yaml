op: compress
cases:
  - sweep: all
