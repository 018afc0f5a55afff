op: sigmoid
cases:
  - sweep: all
