"""Known failures: read from files, applied to results, and written from a run."""
