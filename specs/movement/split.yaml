op: split
cases:
  - sweep: all
