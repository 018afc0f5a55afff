op: log_sigmoid
cases:
  - sweep: all
