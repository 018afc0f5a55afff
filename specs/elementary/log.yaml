op: log
cases:
  - sweep: all
