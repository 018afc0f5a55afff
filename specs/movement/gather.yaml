op: gather
cases:
  - sweep: all
  - {name: offsets-past-2p24, dtype: float16, inputs: {data: {shape: 131073x129}, indices: {values: [131072, 0, 130056, 65537]}}, grad: false, tags: [large]}
