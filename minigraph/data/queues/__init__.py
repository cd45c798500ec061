"""Queues, the threads that fill them, and readers: how TensorFlow fed data before tf.data."""
