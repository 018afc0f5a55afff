"""Given a case and a way to call a backend, decide its results."""
