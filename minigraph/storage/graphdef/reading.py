"""tf.import_graph_def: build an op for each node of a GraphDef."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from minigraph.control_flow.block import Block
from minigraph.core.autodiff import listed
from minigraph.core.graph import dims, dtypes, hooks
from minigraph.core.graph.build import build_op, convert_to_tensor
from minigraph.core.graph.graph import Graph, Operation, Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.graph.scopes import get_default_graph
from minigraph.core.ops.basic import IDENTITY
from minigraph.core.ops.rules import require
from minigraph.core.ops.state import Write
from minigraph.ops.array.basic import op_that_gives
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.helpers.user_ops import USERS_OPS
from minigraph.ops.registry import OPS
from minigraph.storage.graphdef import blocks
from minigraph.storage.graphdef.foreign import FOREIGN, foreign
from minigraph.storage.graphdef.nodes import CONTROL, Edge, Nodes, edge
from minigraph.storage.graphdef.table import Row, row_for
from minigraph.storage.graphdef.tensors import DTYPES, Shape, attribute_in, shape_in
from minigraph.storage.graphdef.writing import FOR_UPDATE, OWN_FORM, OWN_RULE, USERS_OP, Library
from minigraph.storage.protos import GraphDef, NodeDef

_DEEPEST = 32  # branches and loops, one inside another
_READ = re.compile(r"(.*/)?read(_\d+)?")
_FAULTS = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError)  # of a node that makes no sense


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Tensor | Operation] | None:
    """Add a GraphDef's nodes to the default graph, under the scope `name` ("import" by default).

    `input_map` gives tensors to use in place of some in the GraphDef, and `return_elements` names those to return.
    """
    if type(graph_def).__name__ != "GraphDef":
        raise TypeError(f"graph_def must be a tf.GraphDef, not {type(graph_def).__name__}. Use its ParseFromString.")
    if not isinstance(graph_def, GraphDef):  # another library's class
        graph_def = GraphDef.FromString(graph_def.SerializeToString())
    if not isinstance(input_map, Mapping | None) or not all(isinstance(key, str) for key in input_map or ()):
        raise TypeError('input_map must be a dict from names to tensors, such as {"x:0": tensor}.')
    wanted = None if return_elements is None else list(return_elements)
    if isinstance(return_elements, str) or not all(isinstance(item, str) for item in wanted or ()):
        raise TypeError("return_elements must be a list of names.")
    graph = get_default_graph()
    with _all_or_nothing(graph), hooks.bulk_work(), counted_as("imported", len(graph_def.node)):
        with graph.name_scope("import" if name is None else name or graph.context.scope) as prefix:
            importer = _Importer(graph, graph_def, prefix, input_map or {})
        importer.add_all()
        found = None if wanted is None else [importer.element(item) for item in wanted]
    graph.extra(Library).extend(graph_def.library.function)
    return found


@contextmanager
def _all_or_nothing(graph: Graph) -> Iterator[None]:
    with graph.changing():
        size, names, counts = len(graph.ops), dict(graph.ops_by_name), dict(graph.name_counts)
        try:
            yield
        except BaseException:
            del graph.ops[size:]
            graph.ops_by_name, graph.name_counts = names, counts
            raise


class _Importer:
    def __init__(self, graph: Graph, graph_def: Any, prefix: str, input_map: Mapping[str, Any]) -> None:
        self.graph, self.nodes, self.producer = graph, Nodes(graph_def), graph_def.versions.producer
        self.mapped: dict[Edge, Tensor] = {edge(key): convert_to_tensor(value) for key, value in input_map.items()}
        if unknown := [key for key in input_map if edge(key)[0] not in self.nodes.by_name]:
            raise ValueError(f"Attempted to map inputs that were not found in graph_def: {unknown}")
        self.ops: dict[str, Operation] = {}
        self.blocks: dict[str, Block] = {}
        self.doubtful: set[str] = set()  # nodes that come after a foreign one, whose outputs we had to guess
        # All the names are claimed first, so that the parts of one node cannot take the name of another.
        with graph.context.changed(scope=""):
            self.names = {name: graph.claim_name(f"{prefix}{name}/") for name in self.nodes.by_name}
            taken = [name for name, full in self.names.items() if full in graph.ops_by_name]
            for full in self.names.values():
                graph.name_counts.setdefault(full.lower(), 1)
            self.names.update({name: graph.unique_name(self.names[name]) for name in taken})

    def add_all(self) -> None:
        for node in self.nodes.in_order():
            try:
                self._add(node)
            except _FAULTS as error:
                problem = f"it has no {error}" if isinstance(error, KeyError) else error
                raise ValueError(f"Cannot import the node '{node.name}' ({node.op}): {problem}") from None
        for name, op in self.ops.items():
            for place, (source, output) in enumerate(self.nodes.edges[name]):
                if self.nodes.goes_back(source) and op.definition is FOREIGN and output != CONTROL:
                    op.attrs["back_edges"][place] = self._tensor((source, output))
        if strays := [label for label, block in self.blocks.items() if not hasattr(block, "owner")]:
            raise ValueError(f"This GraphDef has nodes inside {strays[0]!r}, which is not a branch or loop.")

    def element(self, name: str) -> Tensor | Operation:
        source, output = edge(name)
        if source not in self.ops or (":" in name and output >= len(self.ops[source].outputs)):
            raise ValueError(f"Requested return element '{name}' was not found in the GraphDef.")
        return self._tensor((source, output)) if ":" in name else self.ops[source]

    def _tensor(self, source: Edge) -> Tensor:
        outputs = self.ops[source[0]].outputs
        require(source[1] < len(outputs), f"'{source[0]}' has no output {source[1]}")
        own = outputs[source[1]]
        given = self.mapped.get(source, own)
        if given.dtype is not own.dtype and own.op.definition is not FOREIGN:
            raise ValueError(f"input_map gives {given.dtype.name} for '{source[0]}', which is {own.dtype.name}")
        return given

    def _block(self, label: str, depth: int = 0) -> Any:
        """The block that a node with this label is inside."""
        if not label:
            return self.graph.context.block
        if label not in self.blocks:
            require(depth < _DEEPEST, f"it is inside over {_DEEPEST} branches and loops")
            parent = self._block(_label(self.nodes.by_name[label.rpartition(":")[0]]), depth + 1)
            with self.graph.context.changed(block=parent, scope=self.names[label.rpartition(":")[0]] + "/"):
                self.blocks[label] = Block(self.graph)
            require(len(list(_enclosing(parent))) < _DEEPEST, f"it is inside over {_DEEPEST} branches and loops")
        return self.blocks[label]

    def _add(self, node: Any) -> None:
        graph, name, block = self.graph, self.names[node.name], self._block(_label(node))
        edges = [source for source in self.nodes.edges[node.name] if not self.nodes.goes_back(source[0])]
        inputs = [self._tensor(source) for source in edges if source[1] != CONTROL]
        waits = [self.mapped[e].op if e in self.mapped else self.ops[e[0]] for e in edges if e[1] == CONTROL]
        waits = [op for op in waits if op.block is block or node.op not in blocks.OWNERS]
        waits += [] if _label(node) else graph.context.control_inputs
        if any(source in self.doubtful for source, _ in edges):
            self.doubtful.add(node.name)
        size, device = len(graph.ops), node.device or graph.context.device
        with graph.context.changed(scope=name + "/", block=block, control_inputs=waits, device=device):
            try:
                built = self._build(node, inputs, block)
                op = built if isinstance(built, Operation) else op_that_gives(listed(built), size)
            except NotImplementedError as lack:
                op = self._foreign(node, inputs, f"{node.op} {lack}".strip())
            except _FAULTS:
                if node.name not in self.doubtful:
                    raise
                op = self._foreign(node, inputs, None)
        del graph.ops_by_name[op.name]
        op.name, graph.ops_by_name[name], self.ops[node.name] = name, op, op
        if OWN_RULE in node.attr:
            op.gradient = hooks.rule_named(node.attr[OWN_RULE].s.decode())
        if op.definition is IDENTITY and op.inputs[0].holds_cell and _READ.fullmatch(node.name):
            op.outputs[0].variable = op.inputs[0].variable
            op.writes = {op.inputs[0].variable: Write.ADD} if FOR_UPDATE in node.attr else {}
        for output, shape in zip(
            op.outputs, node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else ()
        ):
            if not output.holds_cell and dims.compatible(output.dims, shape_in(shape)):
                output.set_shape(shape_in(shape))
        for sizes in [output.dims for output in op.outputs if output.dims]:
            require(len(sizes) <= 64 and all((size or 0) < 2**63 for size in sizes), "its shape is impossibly large")

    def _build(self, node: Any, inputs: list[Tensor], block: Any) -> Any:
        row = None if USERS_OP in node.attr else row_for(node.op)
        if row and (row.read or not row.write or node.op in OPS):
            attrs = _honoured(node, row)
            if self.producer < 22 and node.op == "Placeholder" and attrs["shape"] == Shape(()):
                attrs["shape"] = Shape(None)  # before TensorFlow 1.2, that is what it meant
            return row.read(*inputs, **attrs) if row.read else build_op(OPS[node.op], inputs, None, attrs)
        if not (node.op in USERS_OPS or node.op in blocks.OWNERS or node.op == blocks.ARGUMENT_TYPE):
            raise NotImplementedError("(an op of the user's own: define its OpDef first)" * (USERS_OP in node.attr))
        attrs = {key: attribute_in(value) for key, value in node.attr.items() if key[:1] != "_"}
        if node.op in USERS_OPS:
            if None in attrs.values() or not all(key.isidentifier() for key in attrs):
                raise NotImplementedError("with an attribute that a file cannot hold")
            return build_op(USERS_OPS[node.op], inputs, None, {key: attrs[key] for key in attrs if key != "T"})
        if node.op in blocks.OWNERS:
            return blocks.read_owner(
                node.op, inputs, attrs, lambda role: self._block(f"{node.name}:{role}"), lambda x: self._tensor(edge(x))
            )
        require(_label(node), "it is outside any branch or loop")
        return blocks.read_argument(block, inputs, attrs)

    def _foreign(self, node: Any, inputs: list[Tensor], lack: str | None) -> Operation:
        """What it gives is a guess, from its attributes and from its users."""
        self.doubtful.add(node.name)
        keys = (USERS_OP, OWN_FORM, "Tout", "OUT_TYPE", "dtypes", "component_types")
        keys += ("output_types",) * (node.op == "IteratorGetNext")
        lists = [node.attr[key].list.type for key in keys if key in node.attr]
        singles = [node.attr[key].type for key in ("out_type", "output_type", "DstT", "dtype", "T") if key in node.attr]
        numbers = list(lists[0]) if lists and node.op != "SaveV2" else []
        shapes = len(node.attr["_output_shapes"].list.shape) if "_output_shapes" in node.attr else 0
        count = max(len(numbers), shapes, self.nodes.outputs_used[node.name], 1)
        numbers += (singles[:1] or [0]) * (count - len(numbers))
        outputs = []
        for place, number in enumerate(numbers):
            dtype = DTYPES.get(number % 100, dtypes.variant)
            with suppress(TypeError):  # its user has the wrong number of inputs, which it will say itself
                dtype = self.nodes.dtype_wanted((node.name, place)) or dtype
            outputs.append(Spec(dtype, None))
        kept = NodeDef()
        kept.CopyFrom(node)
        for key in {"_class", "_block"}.intersection(kept.attr):  # they name other nodes, which may be renamed
            del kept.attr[key]
        return foreign(kept, inputs, outputs, "foreign", lack)


def _label(node: Any) -> str:
    return node.attr["_block"].s.decode() if "_block" in node.attr else ""


def _enclosing(block: Block | None) -> Iterator[Block]:
    while block:
        yield block
        block = block.parent


def _honoured(node: Any, row: Row) -> dict[str, Any]:
    """The attributes that the row takes. Nothing else from a file ever reaches a kernel."""
    attrs = dict(row.attrs)
    for key, message in node.attr.items():
        if key[:1] == "_" or key in row.idle or key == "N":
            continue
        value = attribute_in(message)  # which refuses a dtype that we lack
        if key in attrs:
            kind = attrs[key] if isinstance(attrs[key], type) else type(attrs[key])
            require(type(value) is kind, f"its attribute {key} is not of type {kind.__name__}")
            attrs[key] = value
        elif key not in row.types and key != "T" and (key not in row.fixed or value != row.fixed[key]):
            raise NotImplementedError(f"with {key}={value!r:.40}")
    for key, value in attrs.items():
        require(not isinstance(value, type), f"it has no attribute {key}")
    return attrs
