op: softmax
cases:
  - sweep: all
