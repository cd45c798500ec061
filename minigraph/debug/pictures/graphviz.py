"""What pictures and pages share: a layout by Graphviz, with name scopes as boxes."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from minigraph.core.graph.graph import Operation, Tensor
from minigraph.debug.naming.user_names import behind

MOST_NODES = 1_000
MOST_EDGES = 4_000
_ROUTED_SPAN = 2_500  # columns crossed by all the edges that Graphviz routes; it makes a hidden node for each


def first_reads(ops: Sequence[Operation]) -> dict[Tensor, Tensor]:
    """Each read that is the only use of its variable among these ops, with the variable."""
    uses = Counter(tensor for op in ops for tensor in op.inputs if tensor.holds_cell)
    reads = {tensor: behind(tensor) for op in ops for tensor in op.outputs[:1]}
    return {read: variable for read, variable in reads.items() if variable is not read and uses[variable] == 1}


def main_output(op: Operation, *preferred: Container[Tensor]) -> Tensor:
    """The output that stands for an op: for a loop, not its counter."""
    return max(op.outputs, key=lambda x: [*[x in tensors for tensors in preferred], x.dtype.is_floating])


def scopes_of(names: Iterable[str]) -> dict[str, str]:
    """The box that each name goes in. An op named after a scope joins it, and a scope with one thing is no box."""
    names = list(names)
    prefixes = {name: [name[:at] for at, letter in enumerate(name + "/") if letter == "/"] for name in names}
    members = Counter(prefix for name in names for prefix in prefixes[name])
    return {name: next((p for p in reversed(prefixes[name]) if members[p] > 1), "") for name in names}


def check_size(nodes: int, edges: int, advice: str) -> None:
    for count, limit, what in [(nodes, MOST_NODES, "nodes"), (edges, MOST_EDGES, "edges")]:
        if count > limit:
            raise ValueError(f"This graph has {count:,} {what} to draw, and the limit is {limit:,}. {advice}")


def too_long(nodes: int, edges: Iterable[tuple[int, int]]) -> set[tuple[int, int]]:
    """The edges to keep from Graphviz, which would take minutes over those of an unrolled loop's shared weights."""
    forward = sorted({(tail, head) for tail, head in edges if tail < head})  # all but a few, between closed scopes
    column = [0] * nodes
    for tail, head in forward:
        column[head] = max(column[head], column[tail] + 1)
    nearest: dict[int, int] = {}  # a node with no inputs is put just before its first use
    for tail, head in forward:
        nearest[tail] = min(nearest.get(tail, nodes), column[head] - 1)
    spans = {(tail, head): column[head] - (column[tail] or nearest[tail]) for tail, head in forward}
    longest = max(spans.values(), default=0)
    while longest > 1 and sum(span for span in spans.values() if span <= longest) > _ROUTED_SPAN:
        longest = min(longest // 2, 8)
    return {edge for edge, span in spans.items() if span > longest}


def new_graph(nodes: int, **attributes: Any) -> Any:
    try:
        import pygraphviz  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError as error:
        raise ImportError(
            'Pictures and pages are laid out by Graphviz. Install it with: pip install "pygraphviz>=2"'
        ) from error
    if nodes > 100:  # fewer rounds of polishing, each of which costs more than linear time
        attributes.update(nslimit=2, mclimit=0.3)
    return pygraphviz.AGraph(directed=True, strict=False, **attributes)


def add_boxes(graph: Any, scopes: Iterable[str], **attributes: Any) -> Mapping[str, Any]:
    """A nested cluster for each scope. The scope "" is the graph itself."""
    boxes = {"": graph}
    for scope in sorted(set(scopes) - {""}):
        parent = scope
        while parent not in boxes:
            parent = parent.rpartition("/")[0]
        label = scope.removeprefix(parent + "/") if parent else scope
        boxes[scope] = boxes[parent].add_subgraph(name=f"cluster{len(boxes)}", label=label, **attributes)
    return boxes
