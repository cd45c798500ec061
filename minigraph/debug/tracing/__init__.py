"""A backward pass with the numbers of one run."""
