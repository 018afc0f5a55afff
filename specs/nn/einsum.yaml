op: einsum
cases:
  - sweep: all
