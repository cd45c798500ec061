"""Take a band of rows at a time through a whole chain of steps, such as a convolution, its bias, relu and pooling.

A band stays in the processor's cache from one step to the next, a value that nothing else needs is never whole, and
threads can take a band each. Adam's dozen passes over a weight become one.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.dims import Dims
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.ops.matmul import MATMUL
from minigraph.core.ops.shapes import RESHAPE
from minigraph.core.ops.state import ASSIGN_ADD, ASSIGN_SUB
from minigraph.core.run.plan import Step
from minigraph.core.run.transfers import COPY, Transfer
from minigraph.fast import buffers
from minigraph.fast.emit import emit
from minigraph.fast.products import multiplications, product
from minigraph.fast.simplify import bypass
from minigraph.fast.specialise import FastPlan, use_counts
from minigraph.ops.helpers.threads import WORTH_A_THREAD, even_runs, share, thread_count
from minigraph.ops.helpers.traits import FRESH, traits_of
from minigraph.ops.helpers.user_ops import is_users
from minigraph.ops.nn.activations import BIAS_ADD

# In elements
_LARGE = 2**15  # a step that can join a chain
_WORTH_IT = 2**20  # all of a chain's values together
_BUSY_PLAN = 2**24  # all of a plan's values together; fewer stay in one core's cache, and are best left there
_BAND = 2**19  # of a chain's widest value

_ELEMENT = 12  # a product's multiplications that take as long as one element of another step
_FEWEST_ROWS = 48  # in a band, for a product: each band reads all of the other matrix
_FARTHEST = 200  # steps to look ahead for the next link

Source = tuple[Spec, int | None, Dims]  # an input, the axis that is cut, and the shape to stretch it to

BANDS = Transfer("bands", lambda: None, stateful=False, traits=FRESH)


def run_in_bands(plan: FastPlan) -> None:
    is_heavy = any(step.definition is MATMUL and _cut_inputs(step) for step in plan.steps)
    if not is_heavy and sum(map(_weight, plan.steps)) < _BUSY_PLAN:
        return
    uses = use_counts(plan)
    waiting, plan.steps, passed_over = plan.steps[::-1], [], set[Step]()
    while waiting:
        if waiting[-1] in passed_over or _cut_inputs(waiting[-1]) is None or _size(waiting[-1]) < _LARGE:
            plan.steps.append(waiting.pop())
            continue
        before, chain, after = _chain(waiting)
        if sum(map(_weight, chain)) >= _WORTH_IT and (len(chain) > 1 or chain[0].definition is not MATMUL):
            waiting[-len(before + chain + after) :] = [*before, _one_step(chain, uses), *after][::-1]
        else:
            passed_over.update(chain)


def _size(step: Step) -> int:
    return max((dims.count(value.dims) or 0 for value in (*step.inputs[:1], *step.outputs)), default=0)


def _weight(step: Step) -> int:
    if "filter" in step.definition.inputs:  # a convolution
        return _size(step) * max(math.prod(size or 1 for size in (step.inputs[1].dims or ())[:3]) // _ELEMENT, 1)
    if step.definition is MATMUL:
        return (multiplications(step) or 0) // _ELEMENT
    return 0 if step.definition is RESHAPE else _size(step)


def _rows(step: Step) -> Any:
    return (step.outputs[0].dims or [None])[0]


def _cut_inputs(step: Step) -> list[int] | None:
    """The inputs of which a row of the result needs only the same row. None if the step cannot go by rows."""
    definition = step.definition
    values = (*step.inputs, *step.outputs)
    if step.returns_list or is_users(definition) or not all(dims.is_full(x.dims) for x in values):
        return None
    shape: Any = step.outputs[0].dims
    if not shape or shape[0] < 2 or any(x.dtype.numpy.hasobject for x in values):
        return None
    if definition is MATMUL:
        return [0] if (multiplications(step) or 0) >= 2 * WORTH_A_THREAD else None
    if definition is RESHAPE:
        return [0] if (step.inputs[0].dims or ())[:1] == shape[:1] else None
    is_plain_write = definition in (ASSIGN_ADD, ASSIGN_SUB) and isinstance(step.kernel, np.ufunc)
    if (definition.elementwise and not definition.stateful) or definition is COPY or is_plain_write:
        shapes: list[Any] = [x.dims for x in step.inputs]
        return [place for place, sizes in enumerate(shapes) if len(sizes) == len(shape) and sizes[0] > 1]
    return list(traits_of(definition).by_rows) or None


def _band_count(rows: int, widest: int, threads: int) -> int:
    return min(math.ceil(widest / _BAND / threads) * threads, rows)


def _chain(waiting: list[Step]) -> tuple[list[Step], list[Step], list[Step]]:
    """The steps that can go with the next one. Others among them go before or, if they need the chain, after."""
    before, chain, after = list[Step](), list[Step](), list[Step]()
    inside, late = set[Spec](), set[Spec]()
    rows, widest, has_product, is_held_up, kept = _rows(waiting[-1]), 0, False, False, (0, 0)
    for distance, step in enumerate(reversed(waiting)):
        if distance - len(chain) - sum(kept) > _FARTHEST:
            break
        cut = _cut_inputs(step)
        if cut is not None and _rows(step) == rows and late.isdisjoint(step.inputs):
            whole = [x for place, x in enumerate(step.inputs) if place not in cut or step.attrs.get("transpose_a")]
            is_product = has_product or step.definition is MATMUL
            wider = max(widest, _size(step) if step.definition is not MATMUL else dims.count(step.outputs[0].dims) or 0)
            is_linked = not inside.isdisjoint(step.inputs)
            fits = not is_product or _is_tall_enough([*chain, step], rows // _band_count(rows, wider, thread_count()))
            if not chain or (inside.isdisjoint(whole) and fits and (is_linked or _size(step) >= _LARGE)):
                chain.append(step)
                inside.update(step.outputs)
                widest, has_product, kept = wider, is_product, (len(before), len(after))
                continue
        is_effect = step.definition.stateful
        if inside.isdisjoint(step.inputs) and late.isdisjoint(step.inputs) and not (is_effect and is_held_up):
            before.append(step)
        else:
            after.append(step)
            late.update(step.outputs)
            is_held_up |= is_effect
    return before[: kept[0]], chain, after[: kept[1]]


def _is_tall_enough(chain: list[Step], height: int) -> bool:
    products = [step for step in chain if step.definition is MATMUL]
    return height >= _FEWEST_ROWS and all(height * 2**13 >= (dims.count(x.inputs[1].dims) or 0) for x in products)


def _one_step(chain: list[Step], uses: Counter[Spec]) -> Step:
    rows, made = _rows(chain[0]), dict.fromkeys(step.outputs[0] for step in chain)
    inner_uses = Counter(value for step in chain for value in step.inputs)
    outputs = [value for value in made if uses[value] > inner_uses[value]]
    band = FastPlan([], {}, [], [])
    sources: dict[Source, Spec] = {}  # the band's arguments
    for step in chain:
        cut, inputs = _cut_inputs(step) or [], []
        for place, value in enumerate(step.inputs):
            axis = int(bool(step.attrs.get("transpose_a"))) if place in cut else None
            source = value, axis, _row_to_fill(step, value) if axis is None else None
            inputs.append(value if value in made else sources.setdefault(source, Spec(value.dtype, value.dims)))
        band.steps.append(_for_a_band(replace(step, inputs=inputs)))
    targets = [Spec(value.dtype, value.dims) for value in outputs]
    band.arguments = [*sources.values(), *targets]
    _write_to_targets(band, dict(zip(outputs, targets)))
    widest = max(dims.count(value.dims) or 0 for value in made)
    work = _ELEMENT * sum(map(_weight, chain))
    bands = even_runs(rows, _band_count(rows, widest, thread_count()), work)
    kernel = partial(_in_bands, emit(band.mark_last_uses()), list(sources), outputs, bands)
    return Step(BANDS, kernel, [source[0] for source in sources], outputs, {}, chain[0].op, returns_list=True)


def _row_to_fill(step: Step, value: Spec) -> Dims:
    """NumPy starts a loop each time that a bias repeats. Stretched to a whole image first, it repeats less often."""
    shape: Any = step.outputs[0].dims
    is_bias = step.definition.elementwise or step.definition is BIAS_ADD
    repeats = len(shape) > 2 and 1 < (dims.count(value.dims) or 0) < math.prod(shape[1:])
    return shape[1:] if is_bias and repeats else None


def _for_a_band(step: Step) -> Step:
    """Two kernels are told the shape of their result, which for a band has fewer rows."""
    if step.definition is RESHAPE:
        shape: Any = step.outputs[0].dims
        return replace(step, kernel=lambda x, _: x.reshape(len(x), *shape[1:]))
    if "input_sizes" in step.definition.inputs:
        kernel = step.kernel
        return replace(step, kernel=lambda sizes, w, y, **attrs: kernel(np.array([len(y), *sizes[1:]]), w, y, **attrs))
    if step.definition is MATMUL:
        return replace(step, kernel=product)
    if step.definition is BIAS_ADD:
        return replace(step, kernel=np.add)
    return step


def _write_to_targets(band: FastPlan, targets: dict[Spec, Spec]) -> None:
    """A result goes straight into its rows of the whole array if its kernel can put it there, or else is copied."""
    copies, made = dict[Spec, Spec](), {step.outputs[0] for step in band.steps}
    for step in band.steps:  # a slot's new value can be computed in the copy's place
        source, result = step.inputs[0], step.outputs[0]
        if step.definition is COPY and source in made and source not in {*targets, *copies} and result in targets:
            targets[source], copies[result] = targets.pop(result), source
    bypass(band, lambda step: copies.get(step.outputs[0]))
    direct = {}
    for step in list(band.steps):
        (value,) = step.outputs
        if value in targets and (step.definition is MATMUL or buffers.takes_out(step)):
            direct[step] = targets[value]
        elif value in targets:
            band.steps.append(Step(BANDS, np.copyto, [targets[value], value], [Spec(value.dtype, ())], {}, step.op))
    band.results = [*targets, *targets.values()]
    buffers.reuse_buffers(band, keep_copies=True)
    band.out |= direct


def _in_bands(
    run: Callable[..., Any], sources: list[Source], outputs: list[Spec], bands: list[slice], *inputs: Array
) -> list[Array]:
    results = [np.empty(cast(Any, value.dims), value.dtype.numpy) for value in outputs]
    arrays = [np.full(cast(Any, (1, *row)), x) if row else x for x, (_, _, row) in zip(inputs, sources)]

    def one_band(band: slice) -> None:
        parts = [x if axis is None else x[:, band] if axis else x[band] for x, (_, axis, _) in zip(arrays, sources)]
        run(*parts, *[result[band] for result in results])

    share(one_band, bands)
    return results
