op: softmax_cross_entropy_loss
cases:
  - sweep: all
