op: gemm
cases:
  - sweep: all
