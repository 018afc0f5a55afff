op: dropout
cases:
  - sweep: all
