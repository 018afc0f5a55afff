op: bitwise_not
cases:
  - sweep: all
