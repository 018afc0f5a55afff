op: cosh
cases:
  - sweep: all
