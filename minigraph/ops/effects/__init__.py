"""Ops that do something besides giving a value."""
