"""What a graph is made of. Nothing in this package computes a result: it only describes computations."""
