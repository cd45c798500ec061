"""A run as readable NumPy source."""
