"""Checkpoints: the Saver, its files, and reading them without a graph."""
