"""Random ops, and TensorFlow's generator."""
