"""What each operator means: its signature, reference, domain, accuracy rule and sweeps."""
