op: multinomial
cases:
  - sweep: all
