"""Change a few rows of a big table in place, where a scatter's kernel would copy all of it.

That is safe when the scatter's result is only stored, and is put off until then: every use of the old table is over.
Runs in other threads are kept out by the variable's lock.
"""

import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.run.plan import Plan
from minigraph.core.run.transfers import READ, STORE, Transfer, exhaust
from minigraph.fast.specialise import use_counts
from minigraph.ops.effects.writes import ROW_WRITES, changing_rows, check_rows
from minigraph.ops.helpers.traits import makes_new_arrays


class Pending(NamedTuple):
    """A table, and the changes to make to it."""

    table: Array
    changes: list[tuple[np.ufunc | None, Array, Array]]


def put_off(how: np.ufunc | None, old: Array | Pending, indices: Array, rows: Array) -> Pending:
    table, changes = old if isinstance(old, Pending) else (old, [])
    check_rows(table, indices, rows)
    # Copies, because either may be a view of a table that changes first.
    return Pending(table, [*changes, (how, indices.copy(), rows.copy())])


def store_in_place(*cells_and_values: Any) -> list[Array]:
    calls = []
    for cell, value in zip(cells_and_values[::2], cells_and_values[1::2]):
        if isinstance(value, Pending):
            table, changes = value
            value = table if table.flags.owndata and table.flags.carray else table.copy()
            calls += [changing_rows(how, value, indices, rows) for how, indices, rows in changes]
        calls.append(partial(setattr, cell, "value", value))
    exhaust(map(operator.call, calls))  # one call into C, as in `store`
    return []


PUT_OFF = Transfer("put_off", put_off)


def scatter_in_place(plan: Plan) -> None:
    if not any(step.definition in ROW_WRITES for step in plan.steps):
        return
    (store,) = [step for step in plan.steps if step.definition is STORE]
    maker = {value: step for step in plan.steps for value in step.outputs}
    uses = use_counts(plan)
    escaping = _escaping(plan)
    for cell, value in zip(store.inputs[::2], store.inputs[1::2]):
        chain = []
        while value in maker and maker[value].definition in ROW_WRITES and uses[value] == 1:
            chain.append(maker[value])
            value = maker[value].inputs[0]
        if value in maker and maker[value].definition is READ and cell in maker[value].inputs and cell not in escaping:
            for step in chain:
                step.definition, step.kernel = PUT_OFF, partial(put_off, ROW_WRITES[step.definition])
                store.kernel = store_in_place


def _escaping(plan: Plan) -> set[Spec]:
    """The values of which a result may be a view, as when a loop's body returns the old table."""
    found = set(plan.results)
    for step in reversed(plan.steps):
        if not (makes_new_arrays(step.definition) or found.isdisjoint(step.outputs)):
            found.update(step.inputs)
    return found
