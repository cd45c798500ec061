"""Making tensors, and laying their elements out anew."""
