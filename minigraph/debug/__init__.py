"""Tools that show a backward pass: step through it, print it, draw it and check it. Each loads on first use.

text/       values, formulas and gradient rules as text
naming/     what to call each tensor
rehearsal/  building and running a backward pass in a way that changes nothing
listing/    a run as readable NumPy source, and stepper/ stops a debugger in it
checks/     check_gradients and why_none
pictures/   draw
tracing/    trace, and its page
programs/   a listing as a program of its own, and homework/ as a sheet with blanks, to grade
"""

from typing import TYPE_CHECKING

from minigraph.namespace import publish

if TYPE_CHECKING:
    from minigraph.debug.checks.gradients import GradientCheck, check_gradients
    from minigraph.debug.checks.no_gradient import why_none
    from minigraph.debug.homework.grading import Grade, grade
    from minigraph.debug.pictures.drawing import Picture, draw
    from minigraph.debug.stepper.stops import stepping
    from minigraph.debug.tracing.trace import Step, Trace, trace

__all__ = [
    "Grade",
    "GradientCheck",
    "Picture",
    "Step",
    "Trace",
    "check_gradients",
    "draw",
    "grade",
    "stepping",
    "trace",
    "why_none",
]

publish(
    __name__,
    {
        "minigraph.debug.checks.gradients": ["GradientCheck", "check_gradients"],
        "minigraph.debug.checks.no_gradient": ["why_none"],
        "minigraph.debug.homework.grading": ["Grade", "grade"],
        "minigraph.debug.pictures.drawing": ["Picture", "draw"],
        "minigraph.debug.stepper.stops": ["stepping"],
        "minigraph.debug.tracing.trace": ["Step", "Trace", "trace"],
    },
)
