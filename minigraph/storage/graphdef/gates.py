"""Control edges that make a training step safe in TensorFlow.

Here an op sees a variable's old value unless it depends on the write. There it sees whatever the variable holds when
the op runs, so a write has to wait for every use that should come before it.
"""

from collections import defaultdict

from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Graph, Operation, Tensor, ancestors
from minigraph.ops.helpers.traits import makes_new_arrays


def gates(graph: Graph) -> dict[Operation, dict[Operation, None]]:
    """For each write behind a train op, the older ops behind it that use the variable, or a view of it."""
    waits: dict[Operation, dict[Operation, None]] = defaultdict(dict)
    for train in graph.get_collection(GraphKeys.TRAIN_OP):
        views: dict[Tensor, set[Operation]] = {}  # the variables whose memory a tensor may share
        users: dict[Operation, list[Operation]] = defaultdict(list)
        for op in ancestors([getattr(train, "op", train)]):
            for variable in op.writes if op.definition.stateful else ():
                waits[op].update(dict.fromkeys(users.pop(variable, ())))
            seen = {variable for x in op.inputs for variable in views.get(x, ())}
            if not op.inputs and op.outputs and op.outputs[0].holds_cell:
                views[op.outputs[0]] = {op}
            elif op.outputs and op.outputs[0].variable:  # a read, or the result of a write
                views[op.outputs[0]] = {op.outputs[0].variable}
                seen -= {op.outputs[0].variable}
            elif seen and not makes_new_arrays(op.definition):
                views.update(dict.fromkeys(op.outputs, seen))
            for variable in seen:
                users[variable].append(op)
    return waits
