"""A node that only TensorFlow can run. It keeps its place in the graph, and fails only a run that needs it."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from minigraph.core.graph import hooks
from minigraph.core.graph.build import build_op
from minigraph.core.graph.dtypes import MIXED
from minigraph.core.graph.errors import UnimplementedError
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import OpDef, Spec
from minigraph.core.run.planner import Planner


def _declared(*inputs: Spec, outputs: list[Spec], **attrs: Any) -> list[Spec]:
    return [Spec(output.dtype, output.dims) for output in outputs]


FOREIGN = OpDef("Foreign", hooks.outside, _declared, inputs={"*inputs": MIXED}, stateful=True)


def foreign(
    node: Any, inputs: Sequence[Tensor], outputs: list[Spec], name: str | None = None, lack: str | None = None
) -> Operation:
    """`lack` is what minigraph would need to run the NodeDef. None: nothing but the foreign ops before it."""
    op = build_op(FOREIGN, inputs, name or node.op, {"node": node, "outputs": outputs, "lack": lack, "back_edges": {}})
    op.type = node.op
    return op


def lacks_of(ops: Iterable[Operation]) -> dict[str, list[Operation]]:
    found: dict[str, list[Operation]] = {}
    foreigners = [op for op in ops if op.definition is FOREIGN]
    for op in [op for op in foreigners if op.attrs["lack"]] or foreigners:
        found.setdefault(op.attrs["lack"] or op.type, []).append(op)
    return dict(sorted(found.items()))


class _Refusal:
    """The planner asks for its step once it knows all of the run's ops, so that one error can name them all."""

    def __init__(self, planner: Planner, op: Operation) -> None:
        self.planner, self.op, self.needed_inputs = planner, op, op.inputs

    def inputs_and_attrs(self) -> NoReturn:
        lacks = lacks_of(self.planner.versions.order.ops)
        lines = [f"  {lack}: {len(ops)}, such as '{ops[0].name}'" for lack, ops in lacks.items()]
        message = "\n".join(["This run needs types of op that minigraph lacks.", *lines])
        raise UnimplementedError(
            None,
            self.op,
            f"{message}\n  imported at {self.op.origin.quoted()}\nThe rest of the graph runs. To get round these ops, "
            "feed what comes out of them, or replace it with import_graph_def's input_map.",
        )


hooks.planners[FOREIGN] = _Refusal
