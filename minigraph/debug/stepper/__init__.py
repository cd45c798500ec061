"""Stopping a debugger in a run's listing."""
