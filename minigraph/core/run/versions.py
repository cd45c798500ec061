"""A variable's values within one plan. Each write gives a new version, and the last step stores the last of them."""

from ..graph.graph import Operation, Tensor
from ..graph.opdef import Spec
from ..graph.resource import Resources
from ..ops.basic import IDENTITY
from .failures import write_to_fed_variable
from .order import Order
from .plan import Plan, Step
from .transfers import CONTENTS, READ, STORE, UPDATED


class Versions:
    order: Order  # the planner sets this once it knows the ops

    def __init__(self, plan: Plan, resources: Resources) -> None:
        self.plan, self.resources = plan, resources
        self.cells: set[Spec] = set()  # the versions that are Cells, not arrays
        self._after: dict[tuple[Operation, Operation | None], Spec] = {}  # by variable and write; None: before the run
        self._latest: dict[Operation, Operation | None] = {}
        self._arrays: dict[Spec, Spec] = {}  # what has been read from each Cell

    def add(self, variable: Operation, write: Operation | None, version: Spec, is_cell: bool = False) -> None:
        self._after[variable, write], self._latest[variable] = version, write
        if is_cell:
            self.cells.add(version)

    def open(self, variable: Operation) -> None:
        """Unless a variable is fed, it starts as the session's Cell."""
        if variable not in self._latest:
            self.plan.constants[variable.outputs[0]] = self.resources[variable]
            self.add(variable, None, variable.outputs[0], is_cell=True)

    def found_by(self, op: Operation, variable: Operation) -> Spec:
        """A write builds on all that went before it. Any other op sees only the writes that it depends on."""
        self.open(variable)
        write = self._latest[variable] if variable in op.writes else self.order.last_write(variable, op)
        return self._after[variable, write]

    def value(self, tensor: Tensor, user: Operation | None) -> Spec:
        """The array for a tensor that stands for a variable, as `user` sees it or, with no user, as a fetch does."""
        write = self.order.last_write(tensor.variable, user)
        if tensor in self.cells:
            return self.array(self._after[tensor.variable, write], tensor.op)
        if write is (tensor.op if tensor.op.writes else self.order.last_write(tensor.variable, tensor.op)):
            return tensor  # no write has come in between
        return self.plan.transfer(UPDATED, self.array(self._after[tensor.variable, write], tensor.op), tensor.op)

    def array(self, version: Spec, op: Operation) -> Spec:
        if version in self.cells and version not in self._arrays:
            self._arrays[version] = self.plan.transfer(READ, version, version.op if isinstance(version, Tensor) else op)
        return self._arrays.get(version, version)

    def contents(self, version: Spec, op: Operation) -> Spec:
        """Like `array`, but None for a variable that has no value."""
        return self.plan.transfer(CONTENTS, version, op) if version in self.cells else version

    def store(self) -> None:
        pairs: list[Spec] = []
        for variable, writes in self.order.writes.items():
            if self._after[variable, None] not in self.cells:
                raise write_to_fed_variable(variable, writes[0])
            pairs += [self._after[variable, None], self.contents(self._after[variable, writes[-1]], writes[-1])]
        if pairs:
            self.plan.steps.append(Step(STORE, STORE.kernel, pairs, [], {}, writes[-1], returns_list=True))

    def drop_unused_reads(self) -> None:
        """If every use comes after an assignment, the variable need not have had a value."""
        needed, kept = set(self.plan.results), []
        for step in reversed(self.plan.steps):
            is_read = step.definition is READ or (step.definition is IDENTITY and step.op.outputs[0].variable)
            if not is_read or step.outputs[0] in needed:
                needed.update(step.inputs)
                kept.append(step)
        self.plan.steps = kept[::-1]
