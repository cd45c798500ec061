"""Variables, the initializers that give them a first value, and the scopes that share them by name."""
