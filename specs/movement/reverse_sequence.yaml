op: reverse_sequence
cases:
  - sweep: all
