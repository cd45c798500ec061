"""The ops that a small model, its gradient and its update need. The rest are in minigraph/ops."""
