op: greater
cases:
  - sweep: all
  - {name: offsets-past-2p24, dtype: bfloat16, inputs: {a: {shape: 4099x4100}, b: {shape: 4100}}, tags: [large]}
