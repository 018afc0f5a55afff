op: softsign
cases:
  - sweep: all
