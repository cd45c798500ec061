"""Building and running a backward pass in a way that changes nothing."""
