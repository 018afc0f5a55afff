op: asin
cases:
  - sweep: all
