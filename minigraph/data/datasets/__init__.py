"""`tf.data`'s parts. Read sources.py first: the rest puts it in a graph."""
