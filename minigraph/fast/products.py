"""Large matrix products: cut among threads or, in a loop's gradient, left to another thread."""

import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from minigraph.control_flow.loops import is_running_sum
from minigraph.control_flow.plans import plans_of
from minigraph.core.graph import dims
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.ops.arithmetic import add_v2
from minigraph.core.ops.matmul import MATMUL, matrix_product
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.transfers import Transfer
from minigraph.fast.specialise import use_counts
from minigraph.ops.array.joining import SPLIT_LIKE
from minigraph.ops.helpers import blas
from minigraph.ops.helpers.threads import WORTH_A_THREAD, even_runs, in_background, share, thread_count


def product(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False, out: Array = None) -> Array:
    """On this thread alone."""
    return np.matmul(a.T if transpose_a else a, b.T if transpose_b else b, out)


def shared_product(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    left, right = a.T if transpose_a else a, b.T if transpose_b else b
    work = a.size * right.shape[1] if a.ndim == b.ndim == 2 and left.shape[1] == len(right) else 0
    if work < blas.THREADED:
        return matrix_product(a, b, transpose_a, transpose_b)
    count = min(thread_count(), work // WORTH_A_THREAD) if work >= 2 * WORTH_A_THREAD else 1
    if count < 2 or min(len(left), right.shape[1]) == 1:
        return blas.on_one_thread(matrix_product, a, b, transpose_a, transpose_b)
    result = np.empty((len(left), right.shape[1]), a.dtype)
    if 2 * len(left) >= right.shape[1] or right.size < 2**17:  # each piece reads all of one matrix, so cut the larger
        share(lambda rows: np.matmul(left[rows], right, result[rows]), even_runs(len(left), count, work))
    else:
        share(lambda part: np.matmul(left, right[:, part], result[:, part]), even_runs(right.shape[1], count, work))
    return result


def multiplications(step: Step) -> int | None:
    """Of a product whose shapes are known."""
    a, result = step.inputs[0].dims, step.outputs[0].dims
    return (dims.count(a) or 0) * result[-1] if dims.is_full(a) and dims.is_full(result) and result else None


def with_shared_products(plan: Plan) -> Plan:
    """Every product asks how large it is, until `choose_products` knows that it need not."""
    steps = [replace(step, kernel=shared_product) if step.definition is MATMUL else step for step in plan.steps]
    return replace(plan, steps=steps)


def _is_threaded(step: Step) -> bool:
    work = multiplications(step) or 0
    if work < blas.THREADED:
        return False
    return work > blas.SMALL or bool(step.attrs.get("transpose_b")) or not blas.has_small_kernels()


def may_wake_blas(plan: Plan) -> bool:
    """A loop that takes a large matrix is held to one BLAS thread from start to end, and not turn by turn."""
    products = [step for step in plan.steps if step.definition is MATMUL]
    matrices = [dims.count(x.dims) or 0 for step in plan.steps if plans_of(step) for x in step.inputs]
    return any(map(_is_threaded, products)) or max(matrices, default=0) >= blas.THREADED // 64


def choose_products(plan: Plan) -> None:
    """A small product need not ask how large it is. Nor is one cut while the other threads add up a sum."""
    are_busy = any(step.definition is ADD_LATER for step in plan.steps)
    for step in plan.steps:
        work = multiplications(step) if step.definition is MATMUL else None
        if work is not None and (work < 2 * WORTH_A_THREAD or are_busy):
            step.kernel = matrix_product if any(step.attrs.values()) else np.ndarray.dot
            step.attrs = {key: True for key, flag in step.attrs.items() if flag}


def skip_unused_columns(plan: Plan) -> None:
    """A cell multiplies its input and its state, side by side, by one matrix. The input seldom needs a gradient."""
    makers = {step.outputs[0]: step for step in plan.steps if step.definition is MATMUL}
    uses = use_counts(plan)
    for split in [step for step in plan.steps if step.definition is SPLIT_LIKE]:
        maker, wanted = makers.get(split.inputs[0]), [part for part in split.outputs if uses[part]]
        is_by_columns = split.inputs[1].known in (1, -1) and all(dims.is_full(part.dims) for part in split.outputs)
        if not (maker and is_by_columns and len(wanted) == 1 and uses[maker.outputs[0]] == 1):
            continue
        if maker.attrs["transpose_b"] and (multiplications(maker) or 0) >= WORTH_A_THREAD:
            widths: list[Any] = [part.dims[1] for part in split.outputs]  # type: ignore[index]
            place = split.outputs.index(wanted[0])
            rows = slice(sum(widths[:place]), sum(widths[: place + 1]))
            matrix = Spec(wanted[0].dtype, (widths[place], maker.inputs[1].dims[1]))  # type: ignore[index]
            cut = Step(ROWS, itemgetter(rows), maker.inputs[1:], [matrix], {}, maker.op)
            maker.inputs, maker.outputs = [maker.inputs[0], matrix], wanted
            plan.steps.remove(split)
            plan.steps.insert(plan.steps.index(maker), cut)


ROWS = Transfer("rows", itemgetter, stateful=False)


class RunningSum:
    """A weight's gradient, summed over a loop's turns. No turn needs it, so another thread can trail behind.

    Waking that thread is slow, so it gets several turns as one product: a₁ᵀb₁ + a₂ᵀb₂ = [a₁; a₂]ᵀ [b₁; b₂].
    """

    worth_waking = 8 * WORTH_A_THREAD

    def __init__(self, start: Array) -> None:
        self.total, self.shape = np.array(start), start.shape
        self.turns: list[tuple[Array, Array]] = []
        self.terms: deque[tuple[Array, Array]] = deque()
        self.lock = threading.Lock()  # whoever holds it adds the terms, in order

    def add(self, a: Array, b: Array) -> None:
        self.turns.append((a, b))
        if len(self.turns) * len(a) * self.total.size >= self.worth_waking:
            self.terms.append(self.stacked())
            if thread_count() > 1:
                in_background(self.try_to_catch_up)
            else:
                blas.on_one_thread(self.catch_up)

    def stacked(self) -> tuple[Array, Array]:
        (a, b), self.turns = map(np.concatenate, zip(*self.turns)), []
        return a, b

    def catch_up(self) -> None:
        with self.lock:
            while self.terms:
                self.total += product(*self.terms[0], transpose_a=True)
                self.terms.popleft()

    def try_to_catch_up(self) -> None:
        with suppress(Exception):  # the term stays, to fail again in the run's own thread
            blas.on_one_thread(self.catch_up)

    @property
    def settled(self) -> Array:
        last = blas.on_one_thread(product, *self.stacked(), True) if self.turns else None
        blas.on_one_thread(self.catch_up)
        if last is not None:
            self.total += last
        return self.total

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.settled

    def __getitem__(self, index: Any) -> Array:
        return self.settled[index]


def add_later(total: Array | RunningSum, a: Array, b: Array) -> RunningSum:
    running = total if isinstance(total, RunningSum) else RunningSum(total)
    running.add(a, b)
    return running


ADD_LATER = Transfer("add_later", add_later)


def add_products_later(plan: Plan) -> None:
    makers = {step.outputs[0]: step for step in plan.steps if step.definition is MATMUL}
    uses = use_counts(plan)
    for step in list(plan.steps):
        if step.definition is add_v2.definition and is_running_sum(step.op.inputs[0]):
            total, term = step.inputs
            maker = makers.get(term)
            fits = maker and uses[term] == 1 and total.dims == term.dims
            is_for_weights = maker and maker.attrs["transpose_a"] and not maker.attrs["transpose_b"]
            if maker and fits and is_for_weights and (multiplications(maker) or 0) >= WORTH_A_THREAD // 4:
                maker.definition, maker.kernel, maker.attrs = ADD_LATER, add_later, {}
                maker.inputs, maker.outputs = [total, *maker.inputs], step.outputs
                plan.steps.remove(step)
