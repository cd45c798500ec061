"""Build ops, and take them out again."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

from minigraph.control_flow.block import blocks_of
from minigraph.core.graph.graph import Graph


@contextmanager
def scratch(graph: Graph) -> Iterator[None]:
    """Ops built inside are gone afterwards, and so are the names and the node count that they used up."""
    with graph.lock:  # so that no other thread builds or plans until the graph is as it was
        owners = {op: len(op.outputs) for op in graph.ops if blocks_of(op)}  # a gradient gives these more outputs
        blocks = [block for op in owners for block in blocks_of(op).values()]
        originals = {thing: dict(vars(thing)) for thing in (graph, *blocks)}
        try:
            for thing, parts in originals.items():
                vars(thing).update({key: part.copy() for key, part in parts.items() if type(part) in (list, dict, set)})
            graph.extras = {kind: copy.copy(extra) for kind, extra in graph.extras.items()}
            graph.finalized = False
            with graph.as_default(), graph.control_dependencies(None), graph.context.changed(scope="", step=None):
                yield
        finally:
            for thing, parts in originals.items():
                vars(thing).update(parts)
            for op, count in owners.items():
                del op.outputs[count:]
