op: expand
cases:
  - sweep: all
