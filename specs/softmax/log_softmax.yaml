op: log_softmax
cases:
  - sweep: all
