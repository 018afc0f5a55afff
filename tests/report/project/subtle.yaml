op: attention
cases:
  - name: long
    dtype: bfloat16
    grad: false
    inputs:
      q: {shape: [1, 1, 32, 128], normal: [0, 1]}
      k: {shape: [1, 1, 1024, 128], normal: [0, 1]}
      v: {shape: [1, 1, 1024, 128], normal: [0, 1]}
---
op: softmax
cases: [{name: rows, dtypes: [float32, bfloat16, float16], shape: [4, 300], grad: false}]
---
op: exp
cases: [{name: line, dtype: float32, shape: 40, grad: false}]
---
op: relu
cases: [{name: wide, dtype: float32, shape: 40, grad: false, tolerance: {atol: 1000}}]
