op: bernoulli
cases:
  - sweep: all
