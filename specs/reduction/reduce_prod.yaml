op: reduce_prod
cases:
  - sweep: all
