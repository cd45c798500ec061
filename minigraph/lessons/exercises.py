"""Check a student's answer to an exercise, and say what is wrong without saying what is right."""

import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.core.graph.graph import Graph
from minigraph.core.run.session import Session

Test = Callable[[Session], None]


def exercise(number: int) -> Callable[[Test], Test]:
    """Run the decorated check at once, and print whether the exercise is open, wrong or right.

    The check has a graph and a session of its own, so it leaves the lesson's alone and can be run again.
    """

    def run(test: Test) -> Test:
        try:
            with Graph().as_default(), Session() as sess:
                test(sess)
        except Exception as error:
            print(f"Exercise {number} {_verdict(error, test)}")
        else:
            print(f"Exercise {number} is right.")
        return test

    return run


def expect(actual: Any, wanted: Any, hint: str, tolerance: float = 1e-4) -> None:
    """Fail a check with `hint`, unless the numbers agree in shape and value. The wanted ones are never shown."""
    if actual is None:
        raise AssertionError("it gives None. Is a `return` missing?")
    actual, wanted = np.asarray(actual), np.asarray(wanted)
    if actual.dtype.kind not in "biuf":
        raise AssertionError(f"it should give numbers, but gives {actual.tolist()!r}.")
    if actual.shape != wanted.shape:
        raise AssertionError(f"the shape is {list(actual.shape)}, and should be {list(wanted.shape)}. {hint}")
    if not np.allclose(actual, wanted, rtol=tolerance, atol=tolerance / 10):
        raise AssertionError(hint)


def _verdict(error: Exception, test: Test) -> str:
    in_lesson = [place for place in traceback.walk_tb(error.__traceback__) if place[0].f_globals is test.__globals__]
    frame, line = in_lesson[-1]
    name = frame.f_code.co_qualname
    if isinstance(error, NotImplementedError) and not error.args:  # minigraph's own always give a reason
        return f"is open: write `{name}`."
    if isinstance(error, AssertionError) and error.args:
        return f"is not right yet: {error}"
    source = traceback.FrameSummary(frame.f_code.co_filename, line, name).line
    return f"is not right yet: {type(error).__name__}: {error}\n  in {name}, line {line}:  {source}"
