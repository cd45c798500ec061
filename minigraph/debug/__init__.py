"""Tools that show a backward pass: step through it, print it, draw it and check it. Each loads on first use."""

from typing import TYPE_CHECKING

from minigraph.namespace import publish

if TYPE_CHECKING:
    from minigraph.debug.checking import GradientCheck, check_gradients
    from minigraph.debug.drawing import Picture, draw
    from minigraph.debug.no_gradient import why_none
    from minigraph.debug.stops import stepping
    from minigraph.debug.tracing import Step, Trace, trace

__all__ = ["GradientCheck", "Picture", "Step", "Trace", "check_gradients", "draw", "stepping", "trace", "why_none"]

_HOMES = {
    "checking": ("GradientCheck", "check_gradients"),
    "drawing": ("Picture", "draw"),
    "no_gradient": ("why_none",),
    "stops": ("stepping",),
    "tracing": ("Step", "Trace", "trace"),
}
publish(__name__, {f"{__name__}.{home}": names for home, names in _HOMES.items()})
