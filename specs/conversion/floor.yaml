op: floor
cases:
  - sweep: all
