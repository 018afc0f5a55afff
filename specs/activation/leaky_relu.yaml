op: leaky_relu
cases:
  - sweep: all
