op: log1p
cases:
  - sweep: all
