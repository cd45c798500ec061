"""A Block is a piece of graph that one op owns and runs when it chooses: a branch, or the body of a loop.

A block is closed, like a function. A tensor from outside comes in through an Argument op, and the owner takes that
tensor as an input. So the planner and autodiff treat a block exactly as they treat a whole graph.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from minigraph.core.autodiff import backward, between
from minigraph.core.graph import dtypes
from minigraph.core.graph.build import CONST, add_op
from minigraph.core.graph.graph import Graph, Operation, Tensor, ancestors
from minigraph.core.graph.opdef import OpDef, Spec, not_differentiable
from minigraph.ops.array.indexed_slices import Gradient as Gradient

ARGUMENT = OpDef("Argument", lambda spec: None, lambda spec: spec, not_differentiable, inputs={}, stateful=True)


class Block:
    owner: Operation
    required_results = 0  # how many results the owner needs even if nobody uses its outputs
    gives_outputs = True  # result i becomes output i of the owner; not so for the test of a loop

    def __init__(self, graph: Graph, forward: Block | None = None) -> None:
        self.graph = graph
        self.parent: Block | None = graph.context.block
        self.forward = forward  # in a gradient's block, the block that it differentiates
        self.scope = graph.context.scope
        self.parameters: list[Tensor] = []  # what the owner passes in, such as a loop's variables
        self.captures: dict[Tensor, Tensor] = {}  # a tensor outside -> its Argument inside
        self.source: dict[Tensor, Tensor] = {}  # a captured Argument -> the tensor that it stands for
        self.recalled: set[Tensor] = set()  # the Arguments that stand for values saved by `forward`
        self.results: list[Tensor | None] = []
        self.control_inputs: dict[Operation, None] = {}  # ops outside that ops inside wait for, each once
        self._saved: dict[Tensor, Tensor] = {}
        self.outside: dict[Tensor, Tensor] = {}  # the reverse of `captures`; a source may be several blocks away

    @property
    def arguments(self) -> list[Tensor]:
        return [*self.parameters, *self.captures.values()]

    @contextmanager
    def building(self) -> Iterator[None]:
        with self.graph.context.changed(block=self, control_inputs=[]):
            yield

    def argument(self, spec: Spec, name: str) -> Tensor:
        with self.building(), self.graph.context.changed(scope=self.scope):
            (argument,) = add_op(self.graph, ARGUMENT, self.graph.unique_name(name), [], {"spec": spec}).outputs
        if isinstance(spec, Tensor):
            argument.variable, argument.holds_cell = spec.variable, spec.holds_cell
        return argument

    def capture(self, tensor: Tensor) -> Tensor:
        """The tensor that stands for `tensor` inside this block."""
        home: Block | None = tensor.op.block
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
            self.source[argument], self.outside[argument] = like, outside
        return self.captures[outside]

    def _recall(self, tensor: Tensor, forward: Block) -> Tensor:
        """A forward value that a gradient rule uses. Only what the forward block computed has to be saved."""
        if tensor in forward.source and tensor not in forward.recalled:
            return self._let_in(forward.outside[tensor], forward.source[tensor])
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
            dtype = dtypes.variant if self.parameters else tensor.dtype  # a loop saves a value per iteration
            self.results += [None] * (len(owner.outputs) - len(self.results)) + [tensor]
            self._saved[tensor] = Tensor(owner, len(owner.outputs), Spec(dtype, None))
            owner.outputs.append(self._saved[tensor])
        return self._saved[tensor]

    def backward(self, seeds: list[tuple[Tensor, Any]], xs: list[Tensor], stop: Collection[Tensor]) -> list[Any]:
        """For tf.gradients called inside: go back first to the tensors that are captured, and then on from those."""
        doors = self._doors(xs)
        inside = backward([(y, seed) for y, seed in seeds if y.op.block is self], [*xs, *doors.values()], stop)
        passed = [(outside, grad) for outside, grad in zip(doors, inside[len(xs) :]) if grad is not None]
        further = self.parent.backward if self.parent else backward
        beyond = further([(y, seed) for y, seed in seeds if y.op.block is not self] + passed, xs, stop)
        return [far if near is None else near for near, far in zip(inside, beyond)]

    def _doors(self, xs: list[Tensor]) -> dict[Tensor, Tensor]:
        """The captures through which an x enters."""
        _, varying = between([*xs, *(self.parent._doors(xs).values() if self.parent else ())], self.captures)
        return {outside: argument for outside, argument in self.captures.items() if outside in varying}

    def cannot_leave(self, op: Operation) -> str:
        return (
            f"'{op.name}' was built inside a branch or loop ({op.origin}), so it has no value outside. "
            "Return it from the function that you gave to tf.cond or tf.while_loop."
        )


def blocks_of(op: Operation) -> dict[str, Block]:
    """By the name of the attribute that holds each."""
    return {name: attr for name, attr in op.attrs.items() if isinstance(attr, Block)} if op.returns_list else {}
