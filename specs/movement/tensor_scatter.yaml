op: tensor_scatter
cases:
  - sweep: all
