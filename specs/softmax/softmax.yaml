op: softmax
cases:
  - sweep: all
  - {name: offsets-past-2p24, dtype: bfloat16, shape: 132x128256, grad: false, tags: [large]}
