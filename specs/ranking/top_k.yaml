op: top_k
cases:
  - sweep: all
