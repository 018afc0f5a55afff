op: sinh
cases:
  - sweep: all
