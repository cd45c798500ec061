"""A Block is a piece of graph that one op owns and runs when it chooses: a branch, or the body of a loop.

A block is closed, like a function. A tensor from outside comes in through an Argument op, and the owner takes that
tensor as an input. So the planner and autodiff treat a block exactly as they treat a whole graph.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from minigraph.graph import dtypes
from minigraph.graph.build import CONST, add_op
from minigraph.graph.graph import Graph
from minigraph.graph.opdef import OpDef, Spec, not_differentiable
from minigraph.graph.tensor import Operation, Tensor, ancestors

ARGUMENT = OpDef("Argument", lambda spec: None, lambda spec: spec, not_differentiable, inputs={}, stateful=True)


class Block:
    owner: Operation
    required_results = 0  # how many results the owner needs even if nobody uses its outputs
    gives_outputs = True  # result i becomes output i of the owner; not so for the test of a loop

    def __init__(self, graph: Graph, forward: Block | None = None) -> None:
        self.graph = graph
        self.parent = graph.context.block
        self.forward = forward  # in a gradient's block, the block that it differentiates
        self.scope = graph.context.scope
        self.parameters: list[Tensor] = []  # what the owner passes in, such as a loop's variables
        self.captures: dict[Tensor, Tensor] = {}  # a tensor outside -> its Argument inside
        self.source: dict[Tensor, Tensor] = {}  # a captured Argument -> the tensor that it stands for
        self.recalled: set[Tensor] = set()  # the Arguments that stand for values saved by `forward`
        self.results: list[Tensor | None] = []
        self.control_inputs: dict[Operation, None] = {}  # ops outside that ops inside wait for, each once
        self._saved: dict[Tensor, Tensor] = {}
        self._outside: dict[Tensor, Tensor] = {}  # the reverse of `captures`; a source may be several blocks away

    @property
    def arguments(self) -> list[Tensor]:
        return [*self.parameters, *self.captures.values()]

    @contextmanager
    def building(self) -> Iterator[None]:
        with self.graph.context.changed(block=self, control_inputs=[]):
            yield

    def argument(self, spec: Spec, name: str) -> Tensor:
        with self.building(), self.graph.context.changed(scope=self.scope):
            return add_op(self.graph, ARGUMENT, self.graph.unique_name(name), [], {"spec": spec}).outputs[0]

    def capture(self, tensor: Tensor) -> Tensor:
        """The tensor that stands for `tensor` inside this block."""
        home = tensor.op.block
        if home is self:
            return tensor
        if home and home is self.forward:
            return self._recall(tensor, home)
        if home and not self.parent:
            raise ValueError(home.cannot_leave(tensor.op))
        return self._let_in(tensor, tensor)

    def _let_in(self, outside: Tensor, like: Tensor) -> Tensor:
        if self.parent:
            outside = self.parent.capture(outside)
        if outside not in self.captures:
            argument = self.captures[outside] = self.argument(like, like.op.name.rpartition("/")[2])
            self.source[argument], self._outside[argument] = like, outside
        return self.captures[outside]

    def _recall(self, tensor: Tensor, forward: Block) -> Tensor:
        """A forward value that a gradient rule uses. Only what the forward block computed has to be saved."""
        if tensor in forward.source and tensor not in forward.recalled:
            return self._let_in(forward._outside[tensor], forward.source[tensor])
        if tensor.op.definition is CONST:
            with self.building():  # a block inside this one may be the one that asked
                return add_op(self.graph, CONST, self.graph.unique_name("Const"), [], tensor.op.attrs).outputs[0]
        argument = self._let_in(forward.save(tensor), tensor)
        self.recalled.add(argument)
        return argument

    def adopt(self, op: Operation) -> None:
        """Pass on to the owner any control inputs that are outside."""
        self.control_inputs.update({earlier: None for earlier in op.control_inputs if earlier.block is not self})
        op.control_inputs = [earlier for earlier in op.control_inputs if earlier.block is self]

    def finish(self, results: list[Tensor]) -> None:
        inside = [self.capture(tensor) for tensor in results]
        used = set(ancestors(tensor.op for tensor in inside))
        self.results = list(inside)
        self.captures = {outside: argument for outside, argument in self.captures.items() if argument.op in used}

    def save(self, tensor: Tensor) -> Tensor:
        """Give the owner one more output, which carries a forward value to the gradient.

        Computing the value again would not do: a dropout mask would be drawn afresh.
        """
        if tensor not in self._saved:
            owner = self.owner
            dtype = tensor.dtype if owner.type == "If" else dtypes.variant  # a loop saves a value per iteration
            self.results += [None] * (len(owner.outputs) - len(self.results)) + [tensor]
            self._saved[tensor] = Tensor(owner, len(owner.outputs), Spec(dtype, None))
            owner.outputs.append(self._saved[tensor])
        return self._saved[tensor]

    def cannot_leave(self, op: Operation) -> str:
        return (
            f"'{op.name}' was built inside a branch or loop ({op.origin}), so it has no value outside. "
            "Return it from the function that you gave to tf.cond or tf.while_loop."
        )
