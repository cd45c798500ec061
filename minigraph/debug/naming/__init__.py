"""What to call each tensor."""
