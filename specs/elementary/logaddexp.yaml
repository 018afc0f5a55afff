op: logaddexp
cases:
  - sweep: all
