op: lrn
cases:
  - sweep: all
