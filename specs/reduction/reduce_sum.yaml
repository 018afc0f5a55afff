op: reduce_sum
cases:
  - sweep: all
  - {name: offsets-past-2p24, dtype: bfloat16, shape: 4099x4100, attrs: {axes: [1]}, grad: false, tags: [large]}
