op: or
cases:
  - sweep: all
