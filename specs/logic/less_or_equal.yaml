op: less_or_equal
cases:
  - sweep: all
