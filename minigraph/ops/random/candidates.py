"""Drawing a few classes out of many, for the losses that score only those."""

import math
from collections import namedtuple
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build_op, convert_to_tensor
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.resource import ResourceDef
from minigraph.core.graph.scopes import graph_of, name_scope
from minigraph.core.ops.rules import require
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.random.drawing import op_seeds
from minigraph.ops.random.philox import Stream, uniforms

_BLOCKS_PER_SAMPLE = 512  # what TensorFlow sets aside
_CLASSES = dtypes.Kind("int64", frozenset({dtypes.int64}))


class Sampler(Stream):
    def __init__(self, op: Operation) -> None:
        super().__init__(op)
        self.num_true, self.count = op.attrs["num_true"], op.attrs["num_sampled"]
        self.unique, self.classes = op.attrs["unique"], op.attrs["range_max"]

    def sample(self, class_of: Callable[[Array], Array], chance: Callable[[Array], Array], true: Array) -> list[Array]:
        """The samples, and how often each true class and each sample is expected in a draw like this."""
        require(true.shape[1:] == (self.num_true,), "true_classes must have the shape [batch, num_true]")
        require(self.count <= self.classes or not self.unique, "num_sampled is more than the number of classes")
        first, blocks = self.reserve(self.count * _BLOCKS_PER_SAMPLE), self.count
        kept = np.arange(0)
        while len(kept) < self.count:  # repeats may leave too few, so look further along the stream
            drawn = class_of(self.blocks(first, np.arange(blocks)).reshape(-1).view(np.uint64)).astype(np.int64)
            kept = np.sort(np.unique(drawn, return_index=True)[1]) if self.unique else np.arange(self.count)
            blocks *= 4
        samples, tries = drawn[kept[: self.count]], int(kept[self.count - 1]) + 1

        def expected(classes: Array) -> Array:
            p = chance(classes).astype(np.float32)
            return p * tries if tries == self.count else -np.expm1(tries * np.log1p(-p))  # 1 − (1 − p)^tries

        return [samples, expected(true), expected(samples)]


def log_uniform(true: Array, state: Sampler) -> list[Array]:
    """Zipf's law, which suits words numbered from the commonest: P(c) = log((c + 2) / (c + 1)) / log(classes + 1)."""
    span = math.log1p(state.classes)
    return state.sample(
        lambda bits: (np.exp(uniforms(bits) * span).astype(np.int64) - 1) % state.classes,
        lambda c: np.log((c + 2) / (c + 1)) / span,
        true,
    )


def uniform(true: Array, state: Sampler) -> list[Array]:
    return state.sample(lambda bits: bits % state.classes, lambda c: np.full(c.shape, 1 / state.classes), true)


def _sample_shapes(true: Spec, num_true: int, num_sampled: int, range_max: int, **others: Any) -> list[Spec]:
    require(min(num_true, num_sampled, range_max) > 0, "num_true, num_sampled and range_max must be at least 1")
    batch = dims.with_rank(true.dims, 2, "The labels, [batch, num_true],")[0]
    samples = (num_sampled,)
    return [Spec(dtypes.int64, samples), Spec(dtypes.float32, (batch, num_true)), Spec(dtypes.float32, samples)]


_sampler = partial(
    ResourceDef,
    infer=_sample_shapes,
    gradient=not_differentiable,
    inputs={"true_classes": _CLASSES},
    formula="candidates({0})",
    traits=FRESH,
    resource=Sampler,
)
LOG_UNIFORM = _sampler("LogUniformCandidateSampler", log_uniform)
UNIFORM = _sampler("UniformCandidateSampler", uniform)


def _drawing(definition: OpDef) -> Callable[..., Any]:
    fields = ["sampled_candidates", "true_expected_count", "sampled_expected_count"]
    results: Any = namedtuple(definition.type, fields)  # type: ignore[misc]

    def function(
        true_classes: TensorLike,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
    ) -> Any:
        """`num_sampled` classes below `range_max`, all different if `unique`."""
        sizes = {"num_true": int(num_true), "num_sampled": int(num_sampled), "range_max": int(range_max)}
        attrs = {**sizes, "unique": bool(unique), **op_seeds(graph_of([true_classes]), seed)}
        with name_scope(name, definition.type, [true_classes]) as scope:
            true = convert_to_tensor(true_classes, name="true_classes", preferred_dtype=dtypes.int64)
            return results(*build_op(definition, [true], scope, attrs).outputs)

    return function


log_uniform_candidate_sampler = _drawing(LOG_UNIFORM)
uniform_candidate_sampler = _drawing(UNIFORM)
