op: bit_shift
cases:
  - sweep: all
