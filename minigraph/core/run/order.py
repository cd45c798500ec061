"""The order of a run's ops, and which writes each use of a variable sees.

TensorFlow starts an op as soon as its inputs are ready, and the op finds whatever the variable holds at that moment.
Where that can only end one way, these rules give the same. Where it is a race, they give the usual winner.

- A use sees the writes that it depends on. With none, it sees the value from before the run.
- Of writes that nothing orders, overwrites go before additions, so that a clip does not erase a training step.
  The overwrite with the shorter chain of inputs goes first.
"""

from collections import defaultdict
from collections.abc import Container
from heapq import heappop, heappush

from ..graph.graph import Operation, Tensor, ancestors
from ..ops.state import Write


class Order:
    def __init__(self, ops: list[Operation], given: Container[Tensor]) -> None:
        """`ops` come oldest first, and stay so unless two of them write one variable."""
        self.ops = ops
        self.writes: dict[Operation, list[Operation]] = defaultdict(list)  # each variable's, in order
        self._bit = {op: 1 << place for place, op in enumerate(op for op in ops if op.writes)}
        self._behind: dict[Operation, int] = {}  # the bits of the writes that an op depends on, with its own
        for op in self._bit:
            for variable in op.writes:
                self.writes[variable].append(op)
        if self.writes:
            waits_for = _dependencies(ops, given)
            for op in ops:
                self._behind[op] = self._bit.get(op, 0)
                for earlier in waits_for[op]:
                    self._behind[op] |= self._behind[earlier]
            if any(len(writes) > 1 for writes in self.writes.values()):
                self._settle_races(waits_for)

    def last_write(self, variable: Operation, user: Operation | None) -> Operation | None:
        """The last write to the variable that `user` depends on, itself apart. A fetch, None, sees them all."""
        if user and not self._behind.get(user):
            return None
        writes = reversed(self.writes.get(variable, ()))
        return next((write for write in writes if user is None or self._depends(user, write)), None)

    def _depends(self, op: Operation, write: Operation) -> bool:
        return op is not write and bool(self._behind[op] & self._bit[write])

    def _settle_races(self, waits_for: dict[Operation, set[Operation]]) -> None:
        """Take the oldest op that is ready, but hold a write back while one that should go before it has yet to."""
        chain: dict[Operation, int] = {}
        users: dict[Operation, list[Operation]] = defaultdict(list)
        for op in self.ops:
            chain[op] = 1 + max((chain[earlier] for earlier in waits_for[op]), default=0)
            for earlier in waits_for[op]:
                users[earlier].append(op)

        def rank(write: Operation, how: Write) -> tuple[int, ...]:
            return (0, chain[write], write.id) if how is Write.OVERWRITE else (1, write.id)

        def must_wait(op: Operation, variable: Operation) -> bool:
            return next(write for write in pending[variable] if not self._depends(write, op)) is not op

        pending = {v: sorted(ops, key=lambda op: rank(op, op.writes[v])) for v, ops in self.writes.items()}
        ready = [(op.id, op) for op in self.ops if not waits_for[op]]
        held: list[Operation] = []
        self.ops, self.writes = [], defaultdict(list)
        while ready or held:
            if ready:
                _, op = heappop(ready)
                if any(must_wait(op, variable) for variable in op.writes):
                    held.append(op)
                    continue
            else:  # each held write waits for an overwrite that needs another of them
                op = min(held, key=lambda op: min(rank(op, how) for how in op.writes.values()))
                held.remove(op)
            self.ops.append(op)
            for variable in op.writes:
                pending[variable].remove(op)
                self.writes[variable].append(op)
            for user in users[op]:
                waits_for[user].remove(op)
            freed = [other for other in held if not op.writes.keys().isdisjoint(other.writes)] if op.writes else []
            for other in freed:
                held.remove(other)
            for other in freed + [user for user in users[op] if not waits_for[user]]:
                heappush(ready, (other.id, other))


def _dependencies(ops: list[Operation], given: Container[Tensor]) -> dict[Operation, set[Operation]]:
    """For each op, those in the run that it comes after."""
    in_run = set(ops)
    waits_for = {op: {x.op for x in op.inputs if x not in given}.union(op.control_inputs) for op in ops}
    for op in ops:
        if op.step:  # a gradient must use the values that its forward op used
            waits_for[op].update([op.step.op, *op.step.op.control_inputs])
    # A variable that starts from another's value gets the new one, if both are being initialised.
    initializers = in_run.intersection(op.initializer for op in ops)
    for op in in_run.intersection(ancestors(op.inputs[1].op for op in initializers)):
        waits_for[op].update(x.variable.initializer for x in op.inputs if x.variable and x.variable.initializer)
    return {op: earlier & in_run for op, earlier in waits_for.items()}
