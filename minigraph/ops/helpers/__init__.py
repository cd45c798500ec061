"""What the families of ops share. Nothing here is public."""
