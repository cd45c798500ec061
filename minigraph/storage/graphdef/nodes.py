"""A GraphDef's nodes, checked and put in an order in which they can be built. The file may be anyone's."""

import re
from collections import defaultdict
from heapq import heappop, heappush
from typing import Any

from minigraph.core.graph.build import signature
from minigraph.core.graph.dtypes import DType, as_dtype
from minigraph.ops.registry import OPS
from minigraph.storage.graphdef.table import row_for
from minigraph.storage.graphdef.tensors import DTYPES

Edge = tuple[str, int]  # a node's name and one of its outputs
CONTROL = -1  # in place of an output

_EDGE = re.compile(r"(\^?)([^:^]+)(?::([0-9]{1,9}))?")
_COUNTS = ("num", "num_split", "num_partitions", "depth_radius")  # attributes for which we build so many things
_MOST_CLAIMED = 200_000  # outputs in one graph that no node uses


def edge(text: str) -> Edge:
    match = _EDGE.fullmatch(text)
    if not match:
        raise ValueError(f"{text[:200]!r} is not the name of a node or a tensor.")
    return match[2], CONTROL if match[1] else int(match[3] or 0)


class Nodes:
    def __init__(self, graph_def: Any) -> None:
        self.by_name: dict[str, Any] = {}
        for node in graph_def.node:
            if self.by_name.setdefault(node.name, node) is not node:
                raise ValueError(f"Node '{node.name}' is not unique in this GraphDef.")
        self.edges = {name: [edge(text) for text in node.input] for name, node in self.by_name.items()}
        self.outputs_used: dict[str, int] = defaultdict(int)
        self.users: dict[Edge, list[tuple[Any, int]]] = defaultdict(list)
        for name, edges in self.edges.items():
            for place, (source, output) in enumerate(edges):
                if source not in self.by_name:
                    raise ValueError(f"Node '{name}' has the unknown input node '{source}'. The graph is incomplete.")
                self.outputs_used[source] = max(self.outputs_used[source], output + 1)
                self.users[source, output].append((self.by_name[name], place))
        counts = [abs(node.attr[key].i) for node in graph_def.node for key in _COUNTS if key in node.attr]
        if max(sum(counts), sum(self.outputs_used.values())) > _MOST_CLAIMED + sum(map(len, self.edges.values())):
            raise ValueError(f"This GraphDef claims over {_MOST_CLAIMED:,} outputs that nothing uses. It is damaged.")

    def goes_back(self, source: str) -> bool:
        """TensorFlow's loops are cycles, each closed by an edge from such a node."""
        return self.by_name[source].op in ("NextIteration", "RefNextIteration")

    def in_order(self) -> list[Any]:
        """Each node after its inputs, and otherwise as they are in the file."""
        names, waiting = list(self.by_name), list[int]()
        later: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(names):
            sources = {source for source, _ in self.edges[name] if not self.goes_back(source)}
            waiting.append(len(sources))
            for source in sources:
                later[source].append(place)
        ready, ordered = [place for place, count in enumerate(waiting) if not count], []
        while ready:
            ordered.append(self.by_name[names[heappop(ready)]])
            for place in later[ordered[-1].name]:
                waiting[place] -= 1
                if not waiting[place]:
                    heappush(ready, place)
        if len(ordered) < len(names):
            stuck = next(name for name, count in zip(names, waiting) if count)
            raise ValueError(f"This GraphDef has a cycle, on which '{stuck}' depends.")
        return ordered

    def dtype_wanted(self, source: Edge) -> DType | None:
        """Of an output, according to the nodes that use it."""
        for user, place in self.users.get(source, ()):
            row, count = row_for(user.op), sum(output != CONTROL for _, output in self.edges[user.name])
            if row and user.op in OPS and not row.write and (count == len(OPS[user.op].inputs) or "N" in user.attr):
                kinds = [kind for _, kind in signature(OPS[user.op], count)]
                if len(kinds[place].allowed) == 1:
                    return as_dtype(next(iter(kinds[place].allowed)))
                for key, other in row.types.items():
                    if key in user.attr and isinstance(other, int) and kinds[other] is kinds[place]:
                        return DTYPES.get(user.attr[key].type % 100)
        return None
