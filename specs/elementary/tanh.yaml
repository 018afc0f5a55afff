op: tanh
cases:
  - sweep: all
