"""What lets old scripts run unchanged. It is also `tf.compat`."""
