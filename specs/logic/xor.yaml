op: xor
cases:
  - sweep: all
