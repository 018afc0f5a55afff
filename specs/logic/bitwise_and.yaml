op: bitwise_and
cases:
  - sweep: all
