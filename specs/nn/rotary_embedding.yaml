op: rotary_embedding
cases:
  - sweep: all
