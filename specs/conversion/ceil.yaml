op: ceil
cases:
  - sweep: all
