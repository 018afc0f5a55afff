# yaml-language-server: $schema=spec.schema.json
# Defaults, and how a case replaces them.
op: huber_loss
x-positive: &positive {uniform: [0.5, 2]}
.small: &small {shape: [2, 3], grad: false}
dtypes: [float32, float64]
shapes: [4, 2x3]
attrs: {delta: 0.5}
inputs: {x: *positive, y: {fill: 1}}
tags: [release]
cases:
  - {}
  - {<<: *small, name: merged, dtype: float16}
  - {name: one-input, dtype: float32, shape: 5, inputs: {x: {uniform: [-4, -3]}}}
  - {name: taken-back, dtype: null, shape: null, attrs: null, inputs: null, tags: null}
  - {name: matrix, dtype: float32, shape: 3, matrix: {delta: [0.1, 2]}}
  - {name: each, dtype: float32, shape: 3, grad: each}
  - {name: listed, dtype: float32, shape: 3, grad: [y]}
  - {name: lists, dtype: float32, shape: 3, grad: [[x], [x, y]]}
  - {name: step, dtype: float64, shape: 3, grad: true, grad_step: 1e-4, inputs: {y: {fill: 5}}}
  - name: tolerance
    shape: 3
    tolerance: {ulp: 64, atol: 1e-6, float64: {rtol: 1e-9}, gradient: {float32: {atol: 1e-5, rtol: 1e-3}}}
---
# Sources and layouts.
op: identity
shape: 2x3
grad: false
cases:
  - {name: domain, inputs: {x: {}}}
  - {name: "null", inputs: {input: null}}
  - {name: uniform, dtypes: [float64, int16], inputs: {x: {uniform: [-30, 50]}}}
  - {name: normal, inputs: {x: {normal: [1, 3]}}}
  - {name: integers, dtypes: [int64, float32], inputs: {x: {integers: [-3, 3]}}}
  - {name: magnitudes, inputs: {x: {magnitudes: [1e-3, 1e3]}}}
  - {name: negative, inputs: {x: {magnitudes: [1e-3, 1e3, -1]}}}
  - {name: choice, inputs: {x: {choice: [0, inf, nan]}}}
  - {name: cycle, inputs: {x: {cycle: [1, 2, 3, 4]}}}
  - {name: bits, dtype: float16, inputs: {x: {bits: [0x3c01, 0x8000, 1]}}}
  - {name: nested, shape: null, inputs: {x: {values: [[1, 2], [3, 4]]}}}
  - {name: flat, inputs: {x: {values: [1, 2, 3, 4, 5, 6]}}}
  - {name: bare, shape: null, inputs: {x: {values: 7}}}
  - {name: fill, dtype: bool, inputs: {x: {fill: true}}}
  - {name: file, shape: null, inputs: {x: {file: x.npy}}, expect: {output: {file: x.npy}}}
  - {name: converted, shape: null, inputs: {x: {file: x.npy, dtype: float16}}}
  - {name: set, inputs: {x: {shape: 4x3, set: {0: inf, "3, -1": nan, "1:3, ::2": 0}}}}
  - {name: contiguous, shape: 2x3x4, layout: contiguous}
  - {name: transposed, shape: 2x3x4, layout: transposed}
  - {name: strided, shape: 2x3x4, layout: strided}
  - {name: reversed, shape: 2x3x4, layout: reversed}
  - {name: unaligned, shape: 2x3x4, layout: unaligned}
  - {name: channels-last, inputs: {x: {shape: 2x3x4x5, layout: channels_last}}}
---
# Cotangents.
op: neg
shape: 6
cases:
  - {name: uniform, cotangent: {uniform: [1, 2]}}
  - {name: normal, cotangent: {normal: [0, 2]}}
  - {name: magnitudes, cotangent: {magnitudes: [0.01, 100]}}
  - {name: choice, cotangent: {choice: [0, 1]}}
  - {name: cycle, cotangent: {cycle: [1, -2]}}
  - {name: fill, cotangent: {fill: 1}}
---
# Literals, refusals and sweeps.
op: norm
cases:
  - name: three-four-five
    inputs: {x: {values: [[3, 4]]}}
    attrs: {axis: 1, epsilon: 0}
    expect: {out: [[0.6, 0.8]], norm: [5]}
  - {name: axis, shape: [2, 3], attrs: {axis: 2}, raises: ValueError}
  - {name: no-tensor, inputs: {x: {python: [1, 2]}}, raises: TypeError}
  - {dtype: float32, sweep: [axes, layouts]}
  - {name: stated, dtype: float32, sweep: axes, attrs: {epsilon: 0.25}, shapes: [[10, 3]]}
---
op: not
cases:
  - sweep: all
---
# Optional inputs and outputs, and loose names.
op: LayerNormalization
shape: 2x4
cases:
  - {name: plain}
  - {name: bias, inputs: {B: {}}}
  - {name: counted, outputs: 2}
  - {name: named, outputs: [inv_std_dev]}
---
op: concat
attrs: {axis: 0}
cases:
  - {name: two, shape: 2x3}
  - {name: three, inputs: {left: {shape: 1x3}, middle: {shape: 0x3}, right: {shape: 2x3}}}
---
op: ReduceSum
cases:
  - {name: one-for-a-list, shape: 2x3, attrs: {axes: 1, keep_dims: 0}}
---
op: cast
shape: 3
cases:
  - {name: by-name, attrs: {to: float16}}
  - {name: by-code, attrs: {to: 11}}
---
op: truncated_gaussian_random
attrs: {shape: [50], seed: 1}
cases:
  - {name: samples, samples: 4096}
  - {name: no-samples, samples: 0}
---
# Spellings.
op: relu
grad: false
cases:
  - name: numbers
    dtype: double
    inputs: {x: {values: [1e-8, -.5, 1_000, 0xff, 0x1p-10, inf, .inf, -Infinity, NaN, np.inf, 010, -0]}}
  - {name: short, shape: 2, dtypes: [fp32, FP16, bf16, i8, long]}
  - {name: prefixed, shape: 2, dtypes: [f32, np.float64, torch.float16]}
  - name: bare-lists
    shape: (4, 8)
    dtypes: half, float
    tags: one, two
  - {name: brackets, shape: []}
  - {name: parentheses, shape: ()}
  - {name: word, shape: scalar}
  - {name: later, shape: 2, skip: waits for a kernel}
