op: less
cases:
  - sweep: all
