# Each entry for neg would excuse it, but for one key.
known:
  - {case: "neg/off", reason: A pattern is for the whole id.}
  - {case: "neg/*", backend: numpy, reason: Another backend.}
  - {case: "neg/*", check: rejection, reason: Another check.}
  - {case: "neg/*", variant: wrt=y, reason: Another variant.}
  - {case: "neg/*", status: crash, reason: Another status.}
  - {case: "neg/*", versions: "<2", reason: Another version.}
  - {case: "neg/*", when: {provider: cuda}, reason: Another provider.}
  - {case: "neg/*", max_ratio: 2, reason: A smaller error.}
  - {case: "relu/right[float32,5]", reason: It has been mended.}
