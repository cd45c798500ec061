"""Branches and loops. Each is one op that owns blocks of graph, and its gradient is another such op."""
