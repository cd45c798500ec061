"""Choosing elements by index, and sparse gradients."""
