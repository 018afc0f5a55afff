"""From YAML to cases, and from a case to its input arrays."""
