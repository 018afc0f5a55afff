op: acosh
cases:
  - sweep: all
