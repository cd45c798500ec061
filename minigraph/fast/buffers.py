"""Write a result over an input that nothing needs any more, and do not copy what is already private.

Only an array that the plan itself made is ever overwritten: never one that was fed or fetched, a constant, or a
variable's value.
"""

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.dtypes import string
from minigraph.core.graph.opdef import Spec
from minigraph.core.ops.broadcasting import may_be_stretched
from minigraph.core.ops.matmul import MATMUL
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.transfers import COPY, EXPORT
from minigraph.fast.simplify import bypass
from minigraph.fast.specialise import FastPlan
from minigraph.ops.array.shaping import TRANSPOSE
from minigraph.ops.helpers.traits import makes_new_arrays, traits_of


def keep_freed_memory() -> None:
    """Stop the C library from handing each freed array back to the system, and faulting it in again next step.

    glibc keeps freed blocks up to the size of the largest that it has seen freed, to at most 32 MiB (see
    M_MMAP_THRESHOLD in mallopt(3)). This block is never touched, so it costs nothing, there or elsewhere.
    """
    np.empty(31 * 2**20, np.uint8)


def reuse_buffers(plan: FastPlan, keep_copies: bool = False) -> None:
    final_user = _final_users(plan)
    needless_copies, transposed = set(), set[Spec]()
    for step in plan.steps:
        # A new array may be laid out differently from a transposed one, which would change the order of later sums.
        if step.definition is TRANSPOSE or not (transposed.isdisjoint(step.inputs) or step.definition is MATMUL):
            transposed.update(step.outputs)
            continue
        # A result of rank 0 is a NumPy scalar, which cannot be written to.
        dead = [value for value in step.inputs if final_user.get(value) is step and value.dims]
        is_copy = not keep_copies and step.definition in (COPY, EXPORT)
        if dead and is_copy and dead[0].dtype is not string:  # see `export`
            needless_copies.add(step)
        elif takes_out(step) and (out := next((value for value in dead if _could_hold_result(value, step)), None)):
            plan.out[step] = out
    bypass(plan, lambda step: step.inputs[0] if step in needless_copies else None)


def _final_users(plan: Plan) -> dict[Spec, Step | None]:
    """For each array that the plan makes, the last step to use it or any view of it; None if it outlives the run."""
    final: dict[Spec, Step | None] = {}
    bases: dict[Spec, list[Spec]] = {}  # the arrays that a value may be a view of
    for step in plan.steps:
        touched = [base for value in step.inputs for base in bases.get(value, ())]
        keeps_inputs = step.definition.stateful and not makes_new_arrays(step.definition)
        if keeps_inputs or (
            len(touched) > 8 and not makes_new_arrays(step.definition)
        ):  # long lists would make this quadratic
            final.update(dict.fromkeys(touched))
            touched = []
        final.update({base: step for base in touched if final[base] is not None})
        for output in step.outputs:
            bases[output] = [output] if makes_new_arrays(step.definition) else list(set(touched))
            if makes_new_arrays(step.definition):
                final[output] = step
    final.update({base: None for value in plan.results for base in bases.get(value, ())})
    return final


def takes_out(step: Step) -> bool:
    """A kernel that has been wrapped, as for strings or a user's op, does not."""
    return isinstance(step.kernel, np.ufunc) or (
        traits_of(step.definition).takes_out and step.kernel is step.definition.kernel
    )


def _could_hold_result(value: Spec, step: Step) -> bool:
    (result,) = step.outputs
    if value.dtype is not result.dtype or value.dtype is dtypes.string or value.dims != result.dims:
        return False
    if dims.count(value.dims) == 1:  # NumPy is slower in place on one element
        return False
    return not (step.definition.elementwise and any(may_be_stretched(value, other) for other in step.inputs))
