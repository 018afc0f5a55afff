op: bitwise_or
cases:
  - sweep: all
