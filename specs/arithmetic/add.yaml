op: add
cases:
  - sweep: all
