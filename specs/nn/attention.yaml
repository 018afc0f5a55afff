op: attention
cases:
  - sweep: all
