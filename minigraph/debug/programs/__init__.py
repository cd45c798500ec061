"""A script's training step as a program of its own, written from the debugger's listing."""
