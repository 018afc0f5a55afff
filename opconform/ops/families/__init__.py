"""Edge cases that a family of operators hands to each of its members."""
