"""From fetches and feeds to a Plan: find the ops that the fetches depend on, and make each a step."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from heapq import heappop, heappush
from typing import Any, Protocol

import numpy as np

from ..graph import dims, dtypes, hooks
from ..graph.build import CONST
from ..graph.graph import Operation, Tensor
from ..graph.opdef import Array, Spec
from ..graph.resource import ResourceDef, Resources
from ..ops.basic import PLACEHOLDER
from ..ops.state import VARIABLE, VariableOpDef
from .failures import missing_feed
from .order import Order
from .plan import Plan, Step
from .transfers import COPY, ENCODE, EXPORT
from .versions import Versions


def plan_run(fetches: Sequence[Tensor | Operation], feeds: Sequence[Tensor], resources: Resources) -> Plan:
    """A plan that takes the fed arrays, and gives an array for each fetched tensor and None for each op."""
    planner = Planner(feeds, resources)
    fed = planner.receive(feeds)
    planner.add_all(fetches)
    plan, results = planner.plan, []
    for fetch in fetches:  # the user gets copies, to change freely
        if isinstance(fetch, Operation):
            results.append(plan.constant(None))
        elif fetch in fed:  # even a scalar comes back as an array, as it does in TensorFlow
            results.append(plan.transfer(COPY, fed[fetch], fetch.op))
        else:
            results.append(plan.transfer(EXPORT, planner.value(fetch), fetch.op))
    return planner.finish(results)


class SpecialStep(Protocol):
    """For an op that plans itself, through hooks.planners."""

    needed_inputs: list[Tensor]

    def inputs_and_attrs(self) -> tuple[list[Spec], dict[str, Any]]: ...


class Planner:
    def __init__(self, given: Sequence[Tensor], resources: Resources) -> None:
        self.given = set(given)  # a tensor that is fed cuts off whatever is behind it
        self.resources = resources
        self.plan = Plan(list(given), {}, [], [])
        self.versions = Versions(self.plan, resources)
        self.used: set[Tensor] = set()
        self._special: dict[Operation, SpecialStep] = {}

    def receive(self, feeds: Sequence[Tensor]) -> dict[Tensor, Spec]:
        """The argument for each feed. Most are used as they come, but text has to be encoded first."""
        arguments = self.plan.arguments = [Spec(tensor.dtype, tensor.dims) for tensor in feeds]
        places = {tensor: place for place, tensor in enumerate(feeds)}  # of two feeds for one tensor, the last counts
        for tensor, place in places.items():
            if tensor.dtype is dtypes.string:
                self.plan.steps.append(Step(ENCODE, ENCODE.kernel, [arguments[place]], [tensor], {}, tensor.op))
            else:
                arguments[place] = tensor
            if tensor.holds_cell:
                self.versions.add(tensor.op, None, tensor)
        return {tensor: arguments[place] for tensor, place in places.items()}

    def add_all(self, fetches: Sequence[Tensor | Operation]) -> None:
        self.versions.order = Order(self._needed_ops(fetches), self.given)
        for op in self.versions.order.ops:
            if op.definition is PLACEHOLDER:
                raise missing_feed(op, self.given - self.used)
            if op.definition is CONST:
                self.plan.constants[op.outputs[0]] = op.attrs["value"]
            elif op.definition is VARIABLE:
                self.versions.open(op)
            else:
                self._add_step(op)

    def finish(self, results: list[Spec]) -> Plan:
        self.plan.results = results
        self.versions.store()
        self.versions.drop_unused_reads()
        return self.plan.mark_last_uses()

    def _needed_ops(self, fetches: Sequence[Tensor | Operation]) -> list[Operation]:
        """Go back youngest first, so that on reaching an op we know which of its outputs are used."""
        found: set[Operation] = set()
        unvisited: list[tuple[int, Operation]] = []

        def need(things: Iterable[Tensor | Operation]) -> None:
            for thing in things:
                op, outputs = (thing.op, [thing]) if isinstance(thing, Tensor) else (thing, thing.outputs)
                self.used.update(outputs)
                # An op that is waited for runs even if its result is fed, unless all that it does is supply a value.
                is_fed = thing in self.given or (not op.inputs and not op.returns_list and outputs[0] in self.given)
                if op not in found and not is_fed:
                    found.add(op)
                    heappush(unvisited, (-op.id, op))

        need(fetches)
        ops = []
        while unvisited:
            _, op = heappop(unvisited)
            ops.append(op)
            need([*self._needed_inputs(op), *op.control_inputs])
        return ops[::-1]

    def _needed_inputs(self, op: Operation) -> list[Tensor]:
        """An input is not needed if only its shape matters, and that is known already."""
        if op.definition in hooks.planners:
            self._special[op] = hooks.planners[op.definition](self, op)
            return self._special[op].needed_inputs
        shape_only = op.definition.shape_only
        return [x for place, x in enumerate(op.inputs) if not (place in shape_only and dims.is_full(x.dims))]

    def _add_step(self, op: Operation) -> None:
        definition, kernel = op.definition, op.definition.kernel
        outputs = [Spec(x.dtype, x.dims) if x in self.given else x for x in op.outputs]  # a fed result is thrown away
        if op in self._special:
            inputs, attrs = self._special.pop(op).inputs_and_attrs()
        else:
            inputs = self._inputs(op)
            attrs = {"state": self.resources[op]} if isinstance(definition, ResourceDef) else op.attrs
            for variable in op.writes:
                self.versions.add(variable, op, outputs[0])
        if not op.returns_list and outputs[0].dtype is dtypes.string:
            kernel = partial(as_strings, kernel)
        self.plan.steps.append(Step(definition, kernel, inputs, outputs, attrs, op, op.returns_list))

    def _inputs(self, op: Operation) -> list[Spec]:
        if not (op.writes or isinstance(op.definition, VariableOpDef)):
            return [self.value(tensor, op) for tensor in op.inputs]
        old = self.versions.found_by(op, op.inputs[0].variable)
        needs_value = not isinstance(op.definition, VariableOpDef) or op.definition.needs_value
        return [self.versions.array(old, op) if needs_value else old, *[self.value(x, op) for x in op.inputs[1:]]]

    def is_live(self, tensor: Tensor) -> bool:
        """Does its value depend on which writes came before?"""
        return tensor.variable is not None and (tensor not in self.given or tensor in self.versions.cells)

    def value(self, tensor: Tensor, user: Operation | None = None) -> Spec:
        """What `user` gets for one of its inputs or, with no user, what a fetch gets."""
        if tensor not in self.used:
            return self.plan.constant(stand_in(tensor))
        return self.versions.value(tensor, user) if self.is_live(tensor) else tensor


def stand_in(spec: Spec) -> Array:
    """An array of the right shape and dtype that takes no memory, for a kernel that reads only its shape."""
    return np.broadcast_to(np.zeros((), spec.dtype.numpy), spec.dims if dims.is_full(spec.dims) else ())


def as_strings(kernel: Callable[..., Any], *inputs: Any, **attrs: Any) -> Array:
    """NumPy returns a lone string bare, where the next kernel expects an array."""
    return np.asarray(kernel(*inputs, **attrs), object)
