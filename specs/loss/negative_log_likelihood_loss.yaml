op: negative_log_likelihood_loss
cases:
  - sweep: all
  - {name: offsets-past-2p24, dtype: bfloat16, shape: 132x128256, attrs: {reduction: none}, grad: false, tags: [large]}
