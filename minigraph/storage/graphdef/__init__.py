"""A graph as a GraphDef message."""
