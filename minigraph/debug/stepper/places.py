"""Finding the statement that a name stands for."""

from collections.abc import Iterator

from minigraph.core.graph.graph import Operation
from minigraph.core.ops.basic import IDENTITY
from minigraph.debug.listing.listing import Line, Listing


def place_called(name: str | None, listing: Listing, backward: bool = True) -> Line | None:
    """With no name, the first statement of the backward pass, or else the first of all."""
    lines = [line for line in listing.lines if line.text]
    if name is None:
        return next((line for line in lines if line.backward and backward), lines[0])
    if found := [line for line in lines if name in line.targets]:
        return found[0]
    return next(filter(None, (listing.line_of(op) for op in listing.ops if name in _names(op, listing))), None)


def names_in(listing: Listing) -> Iterator[str]:
    yield from (name for line in listing.lines for name in line.targets)
    yield from (name for op in listing.ops for name in _names(op, listing))


def _names(op: Operation, listing: Listing) -> list[str]:
    """In the graph, in the script, and in the listing if it had a statement of its own."""
    held = [str(path[0]) for tensor in op.outputs for path in listing.names.paths.get(tensor, []) if len(path) == 1]
    return [*graph_names(op), *held, *(listing.names[tensor] for tensor in op.outputs if tensor in listing.names)]


def graph_names(op: Operation) -> list[str]:
    """A variable is met where it is read."""
    ops = [op] + [x.op for x in op.inputs if x.holds_cell and op.definition is IDENTITY]
    return [op.name for op in ops] + [tensor.name for op in ops for tensor in op.outputs]
