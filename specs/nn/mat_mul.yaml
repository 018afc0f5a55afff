op: mat_mul
cases:
  - sweep: all
  - {name: offsets-past-2p24, dtype: bfloat16, inputs: {a: {shape: 4100x4096}, b: {shape: 4096x3}}, grad: false, tags: [large]}
