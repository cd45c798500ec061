"""Graphs and checkpoints passed between TensorFlow 1.15.5 and minigraph. See docs/development.md."""
