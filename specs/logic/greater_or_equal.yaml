op: greater_or_equal
cases:
  - sweep: all
