op: reciprocal
cases:
  - sweep: all
