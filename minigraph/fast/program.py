"""A plan that gets faster with use. Generating code costs as much as twenty walks, so the first runs only walk."""

from collections.abc import Callable
from functools import partial
from typing import Any

from minigraph.core.graph.dims import Dims, count, is_full
from minigraph.core.graph.dtypes import variant
from minigraph.core.run.plan import Plan, walk
from minigraph.fast.emit import emit
from minigraph.fast.inputs import is_taker, split_inputs
from minigraph.fast.products import may_wake_blas, with_shared_products
from minigraph.fast.user_ops import with_checks
from minigraph.ops.helpers.blas import on_one_thread
from minigraph.ops.helpers.threads import most_threads

Shapes = tuple[Dims, ...]
Form = Callable[..., list[Any]]


class Program:
    walks_first = 2  # runs before any code is generated
    many_elements = 2**21  # an argument this large is worth generating code for at once, to save memory
    most_forms = 8  # sets of argument shapes that get code of their own; all others share one form
    most_steps = 20_000  # Python needs too much memory to compile a longer function

    def __init__(self, plan: Plan, check: Callable[[Shapes], None] | None = None) -> None:
        self.plan = plan
        self.checked_plan = with_shared_products(with_checks(plan))
        self.check = check  # raises if the arguments' shapes are wrong
        self.runs = 0
        self.forms: dict[Shapes | None, Form] = {}

    def __call__(self, *arguments: Any) -> list[Any]:
        shapes = tuple([argument.shape for argument in arguments])
        return (self.forms.get(shapes) or self._form_for(shapes))(*arguments)

    def _form_for(self, shapes: Shapes) -> Form:
        if self.check:
            self.check(shapes)
        self.runs += 1
        large = any((count(shape) or 0) >= self.many_elements for shape in shapes)
        if (self.runs <= self.walks_first and not large) or len(self.plan.steps) > self.most_steps:
            return partial(walk, self.checked_plan)
        key = shapes if len(self.forms) < self.most_forms else None
        if key not in self.forms:
            from minigraph.fast.passes import speed_up  # scripts that run nothing twice never load it

            fast = speed_up(self.checked_plan, key)
            self.forms[key] = partial(on_one_thread, emit(fast)) if may_wake_blas(fast) else emit(fast)
        return self.forms[key]


def program_for(plan: Plan, check: Callable[[Shapes], None] | None = None, threads: int = 0) -> Form:
    """`check` is given for a whole run, and not for a block of a branch or loop."""
    program: Form = Program(plan, check)
    if check and (parts := _with_known_batches(plan)):
        program = partial(_in_turn, Program(parts[0], check), Program(parts[1]))
    return partial(_with_threads, threads, program) if threads > 0 else program


def _with_known_batches(plan: Plan) -> tuple[Plan, Plan] | None:
    """A dataset does not say how large its batch is. Once the batch is taken, the rest can be made for its shape."""
    if not any(is_taker(step) and not all(is_full(x.dims) for x in step.outputs) for step in plan.steps):
        return None
    first, rest = split_inputs(plan)
    is_worth_it = len(rest.steps) > 2 * len(plan.results) and all(x.dtype is not variant for x in rest.arguments)
    return (first, rest) if is_worth_it else None


def _in_turn(first: Form, rest: Form, *arguments: Any) -> list[Any]:
    return rest(*first(*arguments))


def _with_threads(count: int, form: Form, *arguments: Any) -> list[Any]:
    before = most_threads.set(count)
    try:
        return form(*arguments)
    finally:
        most_threads.reset(before)
