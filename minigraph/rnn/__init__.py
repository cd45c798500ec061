"""Recurrent networks. A cell is one step, and `unrolling` runs it over a sequence."""
