"""What TensorBoard reads: summaries, and the event files that hold them."""
