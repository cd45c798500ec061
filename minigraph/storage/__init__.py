"""What outlives a session: checkpoints, and the event files that TensorBoard reads."""
