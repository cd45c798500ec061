"""What pictures and pages share: a layout by Graphviz, with name scopes as boxes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from minigraph.debug.user_names import behind
from minigraph.graph.tensor import Operation, Tensor

MOST_NODES = 1_000
MOST_SPAN = 20_000  # columns crossed by all the edges together; Graphviz makes a hidden node for each


def first_reads(ops: Sequence[Operation]) -> dict[Tensor, Tensor]:
    """Each read that is the only use of its variable among these ops, with the variable."""
    uses = Counter(tensor for op in ops for tensor in op.inputs if tensor.holds_cell)
    reads = {tensor: behind(tensor) for op in ops for tensor in op.outputs[:1]}
    return {read: variable for read, variable in reads.items() if variable is not read and uses[variable] == 1}


def scopes_of(names: Iterable[str]) -> dict[str, str]:
    """The box that each name goes in. An op named after a scope joins it, and a scope with one thing is no box."""
    names = list(names)
    prefixes = {name: [name[:at] for at, letter in enumerate(name + "/") if letter == "/"] for name in names}
    members = Counter(prefix for name in names for prefix in prefixes[name])
    return {name: next((p for p in reversed(prefixes[name]) if members[p] > 1), "") for name in names}


def check_size(nodes: int, edges: Sequence[tuple[int, int]], advice: str) -> None:
    """Refuse a layout that would take minutes. Nodes are numbered so that edges lead from lower to higher."""
    if nodes > MOST_NODES:
        raise ValueError(f"This graph has {nodes:,} nodes to draw, and the limit is {MOST_NODES:,}. {advice}")
    column = [0] * nodes
    for tail, head in sorted(edges):
        column[head] = max(column[head], column[tail] + 1)
    nearest: dict[int, int] = {}  # a node with no inputs is put just before its first use
    for tail, head in edges:
        nearest[tail] = min(nearest.get(tail, nodes), column[head] - 1)
    span = sum(column[head] - (column[tail] or nearest[tail]) for tail, head in edges)
    if span > MOST_SPAN:
        raise ValueError(
            f"This graph's edges are too long to draw: together they cross {span:,} columns, "
            f"and the limit is {MOST_SPAN:,}. {advice}"
        )


def new_graph(nodes: int, **attributes: Any) -> Any:
    try:
        import pygraphviz  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError as error:
        raise ImportError(
            "Pictures and pages are laid out by Graphviz. Install it with: pip install 'pygraphviz>=2'"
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
