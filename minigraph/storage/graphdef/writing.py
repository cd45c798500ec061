"""Describe a graph as a GraphDef, which is what TensorFlow prints and imports, and what TensorBoard draws."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from minigraph.control_flow.block import ARGUMENT, blocks_of
from minigraph.core.autodiff import listed
from minigraph.core.graph.build import CONST, add_op
from minigraph.core.graph.graph import Graph, Operation, Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.ops.basic import IDENTITY
from minigraph.ops.array.basic import op_that_gives
from minigraph.ops.helpers.traits import traits_of
from minigraph.ops.helpers.user_ops import is_users
from minigraph.storage.graphdef import blocks
from minigraph.storage.graphdef.foreign import FOREIGN
from minigraph.storage.graphdef.gates import gates
from minigraph.storage.graphdef.table import Row, row_for
from minigraph.storage.graphdef.tensors import Elements, Shape, set_attribute
from minigraph.storage.protos import GraphDef, NodeDef

PRODUCER = 134  # the GraphDef version of TensorFlow 1.15
OWN_RULE = "_gradient_op_type"
# TensorFlow passes over attributes that start so.
USERS_OP, FOR_UPDATE, OWN_FORM = "_users_op", "_for_update", "_own_form"


class Library(list[Any]):
    """The FunctionDefs that came with a graph's imported nodes, to go out with them again."""


def graph_def(graph: Graph, from_version: int = 0, add_shapes: bool = False) -> Any:
    """The whole graph. As in TensorFlow, `from_version` makes no difference."""
    message = GraphDef()
    with graph.lock:
        waits = gates(graph)
        for op in filter(_is_owned, graph.ops):
            for node in _nodes(op, _name_of, message.node.add, waits.get(op, ())):
                if op.block:
                    set_attribute(node.attr["_block"], blocks.label(op.block))
                if node.name == op.name and op.outputs and (add_shapes or is_users(op.definition)):
                    node.attr["_output_shapes"].Clear()
                    set_attribute(node.attr["_output_shapes"], [Shape(tensor.dims) for tensor in op.outputs])
    for function in {function.signature.name: function for function in graph.extra(Library)}.values():
        message.library.function.add().CopyFrom(function)
    message.versions.producer = PRODUCER
    return message


def node_def(op: Operation) -> Any:
    """Of an op that TensorFlow has in another form, our own."""
    return _plain_node(op, _name_of, NodeDef(), (), attributes(op))


def _is_owned(op: Operation) -> bool:
    """A cond or a loop that failed to build leaves ops that belong to nothing."""
    while op.block and hasattr(op.block, "owner"):
        op = op.block.owner
    return not op.block


def _name_of(tensor: Tensor) -> str:
    return tensor.name.removesuffix(":0")


def _nodes(
    op: Operation, name_of: Callable[[Tensor], str], new_node: Callable[[], Any], waits: Iterable[Operation]
) -> Iterator[Any]:
    """The op's node, or the nodes that TensorFlow needs in its place, of which the last has its name."""
    form = _form_of(op)
    if isinstance(form, dict):
        yield _plain_node(op, name_of, new_node(), waits, _all_attributes(op, form))
        return
    stand_ins = dict(zip([part.outputs[0] for part in form.graph.ops], op.inputs))
    form.name = op.name
    for part in form.graph.ops[len(stand_ins) :]:
        part.device, part.control_inputs = op.device, op.control_inputs
        yield from _nodes(part, lambda x: name_of(stand_ins[x]) if x in stand_ins else _name_of(x), new_node, ())


def _row_of(op: Operation) -> Row:
    is_ours = not (is_users(op.definition) or op.definition in (FOREIGN, ARGUMENT) or blocks_of(op))
    return (is_ours and row_for(op.type)) or Row(types={})


def _form_of(op: Operation) -> dict[str, Any] | Operation:
    """The op's attributes as TensorFlow has them, or the last op of a graph that does the same in its terms."""
    write = _row_of(op).write
    if write is None:
        return op.attrs
    scratch = Graph()
    with scratch.as_default(), scratch.context.changed(scope=f"{op.name}/parts/"):
        specs = [{"spec": Spec(tensor.dtype, tensor.dims)} for tensor in op.inputs]
        inputs = [add_op(scratch, ARGUMENT, f"input{place}", [], spec).outputs[0] for place, spec in enumerate(specs)]
        form = write(op, *inputs)
        return form if isinstance(form, dict) else op_that_gives(listed(form), len(inputs))


def attributes(op: Operation) -> dict[str, Any]:
    """For `get_attr`: the op's own attributes, and those that TensorFlow adds, such as the dtype T."""
    form = _form_of(op)
    return _all_attributes(op, form if isinstance(form, dict) else op.attrs)


def _all_attributes(op: Operation, own: dict[str, Any]) -> dict[str, Any]:
    row = _row_of(op)
    attrs = {**row.fixed, **{key: value for key, value in row.idle.items() if value is not None}, **own}
    for key, place in row.types.items():
        attrs[key] = [x.dtype for x in op.inputs[place]] if isinstance(place, slice) else op.inputs[place].dtype
    if op.inputs and op.inputs[0].holds_cell and not op.block:
        attrs["_class"] = [f"loc:@{op.inputs[0].op.name}"]
    if op.gradient is not op.definition.gradient:
        attrs[OWN_RULE] = getattr(op.gradient, "name", "")
    if op.definition is CONST:
        attrs["dtype"] = op.outputs[0].dtype
    elif op.definition is IDENTITY and op.writes:
        attrs[FOR_UPDATE] = True
    elif is_users(op.definition):
        attrs[USERS_OP] = [tensor.dtype for tensor in op.outputs]
    elif traits_of(op.definition).own_form:
        attrs[OWN_FORM] = [tensor.dtype for tensor in op.outputs]
    elif op.type == "DecodeCSV":
        attrs["OUT_TYPE"] = [tensor.dtype for tensor in op.outputs]
    elif op.type in ("AddN", "Pack", "ConcatV2", "MergeSummary"):
        attrs["N"] = len(op.inputs) - len(op.definition.inputs) + 1
    return attrs


def _plain_node(
    op: Operation, name_of: Callable[[Tensor], str], node: Any, waits: Iterable[Operation], attrs: dict[str, Any]
) -> Any:
    inputs, earlier, type = op.inputs, [*op.control_inputs, *waits], op.type
    if op.definition is FOREIGN:
        node.CopyFrom(attrs["node"])
        inputs, attrs = list(inputs), {}
        for place, tensor in sorted(op.attrs["back_edges"].items()):
            inputs.insert(place, tensor)
    elif op.definition is ARGUMENT:
        (inputs, attrs), type = blocks.argument_parts(op), blocks.ARGUMENT_TYPE
    elif blocks_of(op):
        (inside, attrs), type = blocks.owner_parts(op), blocks.PREFIX + type
        earlier += inside
    elif op.definition is CONST:
        attrs = attrs | {"value": _elements(op)}
    elif "shape" in attrs and not is_users(op.definition):
        attrs = attrs | {"shape": Shape(attrs["shape"])}
    node.name, node.op, node.device = op.name, type, op.device
    node.input[:] = [*map(name_of, inputs), *[f"^{other.name}" for other in dict.fromkeys(earlier)]]
    for key, value in attrs.items():
        with suppress(TypeError):  # a user's op may have any Python object, which is left empty
            set_attribute(node.attr[key], value)
    return node


def _elements(constant: Operation) -> Elements:
    """One element stands for all in a constant that was filled, not written out. By now that can only be guessed."""
    array = constant.attrs["value"]
    values = array.ravel()
    if array.size > 4 or re.search(r"(zeros|ones)[^/]*$", constant.name):
        bits = values if values.dtype == object else values.view(f"u{values.itemsize}")  # −0 is not 0
        values = values[:1] if (bits == bits[:1]).all() else values
    return Elements(values, array.shape)


def beyond_tensorflow(message: Any) -> list[str]:
    """What there is in a GraphDef that keeps TensorFlow from importing it."""
    kinds = {f"{blocks.PREFIX}If": "the branch", **dict.fromkeys(list(blocks.OWNERS)[1:], "the loop")}
    kinds["NewTensorArray"] = "the TensorArray"
    kinds |= {node.op: "the input op" for node in message.node if OWN_FORM in node.attr}
    nodes = [node for node in message.node if node.op in kinds or USERS_OP in node.attr]
    return [f"{kinds.get(node.op, 'your own op')} '{node.name}'" for node in nodes]
