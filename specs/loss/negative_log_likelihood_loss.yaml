op: negative_log_likelihood_loss
cases:
  - sweep: all
