op: atan2
cases:
  - sweep: all
