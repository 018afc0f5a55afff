"""Selection, processes, known failures and clusters."""
