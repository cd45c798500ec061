from minigraph.no_gradient import why_none

__all__ = ["why_none"]
