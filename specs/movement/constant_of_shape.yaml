op: constant_of_shape
cases:
  - sweep: all
