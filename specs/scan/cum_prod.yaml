op: cum_prod
cases:
  - sweep: all
