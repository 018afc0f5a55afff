"""What follows a run: shrinking, reproducers, diffs and exploring."""
