"""What the reference says of a case: values, allowances and gradients. Nothing here knows a backend."""
