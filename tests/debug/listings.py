"""Running a listing without a debugger: its code, as the debugger does, and its text, as a reader would."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

import minigraph as tf
from minigraph.core.run.request import Request
from minigraph.debug.listing.file import rendered
from minigraph.debug.listing.runs import Runs
from minigraph.debug.rehearsal.runs import CopiedStates


@contextmanager
def debug_form(check_text=False):
    """Every run goes through its listing. With `check_text`, the text must give what the code does."""
    known = {}

    def intercept(session, request, arrays):
        request.check_shapes(tuple(array.shape for array in arrays))
        copies = CopiedStates(session.resources)
        again = Runs(Request(request.graph, request.fetches, request.feeds, copies), copies) if check_text else None
        its_arguments = again and again.arguments(arrays)
        runs = known[request] = known.get(request) or Runs(request, session.resources)
        arguments = runs.arguments(arrays)
        form = runs.form(arguments)
        if not form.globals:
            form.compile({}, {})
        results = form.run(arguments)
        if again and not form.skipped:
            _check_text(again, its_arguments, results, session.resources)
        return results

    with patch.object(tf.Session, "interceptor", intercept):
        yield


def _check_text(runs, arguments, results, resources):
    form = runs.form(arguments)
    listing, stored = form.listing, {}
    scope = {**listing.words.values, "np": np, "stored": stored}
    scope |= {name: cell.constant.value for name, cell in listing.variables.items()}
    stores = ", ".join(f"{name}={new}" for name, new in listing.stores.items())
    exec(form.text.replace("store_new_values()", f"stored.update({stores})"), scope)
    text = "\n".join(map(rendered, listing.lines))
    cells = {listing.names.of_value(op.outputs[0]): cell for op, cell in resources.items() if op in listing.ops}
    try:
        found = [*scope["run"](*arguments), *stored.values()]
    except Exception as error:
        raise AssertionError(text) from error
    for actual, expected in zip(found, [*results, *(cells[name].value for name in stored)], strict=True):
        if isinstance(expected, np.ndarray | np.generic) and expected.dtype.kind == "f":
            is_finite = np.isfinite(expected) & np.isfinite(actual)
            slack = 500 * float(np.finfo(expected.dtype).eps) * float(np.abs(expected[is_finite]).max(initial=1))
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), text
            np.testing.assert_allclose(actual[is_finite], expected[is_finite], 0, slack, err_msg=text)
        elif not isinstance(expected, bytes):
            np.testing.assert_array_equal(actual, expected, text, strict=True)
