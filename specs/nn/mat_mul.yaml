op: mat_mul
cases:
  - sweep: all
