op: bitwise_xor
cases:
  - sweep: all
