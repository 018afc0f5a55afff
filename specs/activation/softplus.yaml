op: softplus
cases:
  - sweep: all
