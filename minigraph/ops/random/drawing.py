"""Random ops. Each draws once per run, and with a seed draws the numbers that TensorFlow would."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dtypes import ANY, AXIS, FLOAT, INDEX, DType
from minigraph.core.graph.graph import Graph, Operand, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.resource import ResourceDef
from minigraph.core.graph.scopes import get_default_graph, graph_of, name_scope
from minigraph.core.ops.arithmetic import add
from minigraph.core.ops.rules import require, static_shape
from minigraph.core.ops.shapes import shape as shape_of
from minigraph.ops.array.basic import cast
from minigraph.ops.helpers.node_counts import node_count
from minigraph.ops.helpers.rules import known_int
from minigraph.ops.helpers.traits import FRESH, Traits
from minigraph.ops.random.philox import BLOCKS_PER_VALUE, Stream, uniforms

_LARGEST_SEED = 2**31 - 1


def op_seeds(graph: Graph, seed: int | None) -> dict[str, int]:
    """A random op's two seeds are the graph's and its own, which defaults to the size of the graph."""
    seeds = (0, 0)
    if graph.seed is not None or seed is not None:
        first = 87654321 if graph.seed is None else graph.seed
        second = node_count(graph) if seed is None else seed
        seeds = (int(first) % _LARGEST_SEED, int(second) % _LARGEST_SEED)
        seeds = (0, _LARGEST_SEED) if seeds == (0, 0) else seeds  # (0, 0) means unseeded
    return {"seed": seeds[0], "seed2": seeds[1]}


def _draw(definition: OpDef, *inputs: TensorLike, seed: int | None, name: str | None = None, **attrs: Any) -> Tensor:
    return build(definition, *inputs, name=name, **op_seeds(graph_of(inputs), seed), **attrs)


_NOISE = Traits(fresh=True, noun="noise")


def _random_op(type: str, kernel: Callable[..., Array], infer: Any, formula: str, **inputs: dtypes.Kind) -> OpDef:
    return ResourceDef(type, kernel, infer, not_differentiable, inputs, formula, traits=_NOISE, resource=Stream)


def _drawn_shape(shape: Spec, *bounds: Spec, dtype: DType, **seeds: int) -> Spec:
    if dtype not in (INDEX.allowed if bounds else (dtypes.float32, dtypes.float64)):
        raise TypeError(f"minigraph cannot draw {dtype.name} values here. Draw float32 and use tf.cast.")
    for bound in bounds:
        dims.with_rank(bound.dims, 0, "each of minval and maxval")
    return Spec(dtype, static_shape(shape))


def _count(shape: Array) -> int:
    sizes = shape.tolist()
    require(shape.ndim == 1 and min(sizes, default=0) >= 0)
    return int(math.prod(sizes))


def uniform(shape: Array, state: Stream) -> Array:
    count = _count(shape)
    return uniforms(state.bits(count, state.dtype.itemsize))[:count].reshape(shape)


def uniform_integers(shape: Array, low: Array, high: Array, state: Stream) -> Array:
    count = _count(shape)
    require(low < high or not count, f"minval {low} must be less than maxval {high}")
    offsets = state.bits(count, low.itemsize)[:count] % max(int(high) - int(low), 1)
    return (low + offsets.view(low.dtype)).reshape(shape)


def normal(shape: Array, state: Stream) -> Array:
    count = _count(shape)
    return state.normals(state.bits(count, state.dtype.itemsize))[:count].reshape(shape)


def truncated(shape: Array, state: Stream) -> Array:
    return state.truncated_normals(_count(shape)).reshape(shape)


UNIFORM = _random_op("RandomUniform", uniform, _drawn_shape, "uniform({0})", shape=INDEX)
UNIFORM_INT = _random_op(
    "RandomUniformInt", uniform_integers, _drawn_shape, "integers({1}, {2})", shape=INDEX, minval=AXIS, maxval=AXIS
)
NORMAL = _random_op("RandomStandardNormal", normal, _drawn_shape, "normal({0})", shape=INDEX)
TRUNCATED_NORMAL = _random_op("TruncatedNormal", truncated, _drawn_shape, "truncated_normal({0})", shape=INDEX)


def _shape_tensor(shape: TensorLike) -> Tensor:
    return convert_to_tensor(shape, name="shape", preferred_dtype=dtypes.int32)


def random_uniform(
    shape: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers from minval up to but not including maxval."""
    dtype = dtypes.as_dtype(dtype)
    require(maxval is not None or not dtype.is_integer, "Random integers need a maxval.")
    with name_scope(name, "random_uniform", [shape, minval, maxval]) as scope:
        sizes = _shape_tensor(shape)
        low = convert_to_tensor(minval, dtype, "min")
        high = convert_to_tensor(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return _draw(UNIFORM_INT, sizes, low, high, seed=seed, name=scope, dtype=dtype)
        return add(_draw(UNIFORM, sizes, seed=seed, dtype=dtype) * (high - low), low, scope)


def _bell(definition: OpDef, default_name: str) -> Any:
    def function(
        shape: TensorLike,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: Any = dtypes.float32,
        seed: int | None = None,
        name: str | None = None,
    ) -> Tensor:
        with name_scope(name, default_name, [shape, mean, stddev]) as scope:
            sizes = _shape_tensor(shape)
            centre, spread = convert_to_tensor(mean, dtype, "mean"), convert_to_tensor(stddev, dtype, "stddev")
            return add(_draw(definition, sizes, seed=seed, dtype=centre.dtype) * spread, centre, scope)

    return function


random_normal: Callable[..., Tensor] = _bell(NORMAL, "random_normal")
truncated_normal: Callable[..., Tensor] = _bell(TRUNCATED_NORMAL, "truncated_normal")


def shuffled(x: Array, state: Stream) -> Array:
    """Fisher-Yates: each place in turn takes one of the rows that are left."""
    if x.size <= 1 or len(x) <= 1:
        return x.copy()
    count, order = len(x), list(range(len(x)))
    jumps = state.bits(count - 1, 4, reserve=(count + 2) // 4)[: count - 1] % np.arange(count, 1, -1)
    for place, jump in enumerate(jumps.tolist()):
        order[place], order[place + jump] = order[place + jump], order[place]
    return x[order]


# Its result does vary with its input, so asking for a gradient is an error, as in TensorFlow.
SHUFFLE = ResourceDef(
    "RandomShuffle", shuffled, inputs={"value": ANY}, formula="shuffle({0})", traits=FRESH, resource=Stream
)


def random_shuffle(value: TensorLike, seed: int | None = None, name: str | None = None) -> Tensor:
    return _draw(SHUFFLE, value, seed=seed, name=name)


def sampled_classes(logits: Array, samples: Array, state: Stream) -> Array:
    require(logits.ndim == 2 and logits.shape[1] and samples >= 0, "it needs a class, and num_samples of 0 or more")
    rows, count = len(logits), samples.item()
    finite = np.where(np.isfinite(logits), logits, -np.inf).astype(np.float64)
    cumulative = np.exp(finite - finite.max(1, keepdims=True)).cumsum(1)
    reserve = rows * -(-count // 4) * 4 * 2 * BLOCKS_PER_VALUE  # in fours, at two words a sample
    points = uniforms(state.bits(rows * count, 8, reserve))[: rows * count].reshape(rows, count) * cumulative[:, -1:]
    classes = [np.searchsorted(edges, row, "right") for edges, row in zip(cumulative, points)]
    return np.array(classes, state.dtype).reshape(rows, count)


def _multinomial_shape(logits: Spec, samples: Spec, output_dtype: DType, **seeds: int) -> Spec:
    if output_dtype not in INDEX.allowed:
        raise TypeError("the output dtype must be int32 or int64.")
    return Spec(output_dtype, (dims.with_rank(logits.dims, 2, "logits")[0], known_int(samples, "num_samples")))


MULTINOMIAL = _random_op(
    "Multinomial", sampled_classes, _multinomial_shape, "sample({0})", logits=FLOAT, num_samples=INDEX
)


def multinomial(
    logits: TensorLike,
    num_samples: TensorLike,
    seed: int | None = None,
    name: str | None = None,
    output_dtype: Any = None,
) -> Tensor:
    """For each row of logits, `num_samples` class numbers drawn with probabilities softmax(logits)."""
    with name_scope(name, "multinomial", [logits]):
        logits, dtype = convert_to_tensor(logits, name="logits"), dtypes.as_dtype(output_dtype or dtypes.int64)
        return _draw(MULTINOMIAL, logits, num_samples, seed=seed, output_dtype=dtype)


def categorical(
    logits: TensorLike, num_samples: TensorLike, dtype: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    return multinomial(logits, num_samples, seed, name or "categorical", dtype)


def dropout(
    x: TensorLike,
    keep_prob: TensorLike = None,
    noise_shape: TensorLike = None,
    seed: int | None = None,
    name: str | None = None,
    rate: TensorLike = None,
) -> Tensor:
    """Zero each element with probability `rate` (1 − keep_prob), and scale up the rest to keep the mean."""
    require((keep_prob is None) != (rate is None), "Give dropout either keep_prob or rate.")
    rate = 1.0 - keep_prob if rate is None else rate
    with name_scope(name, "dropout", [x]):
        x = convert_to_tensor(x, name="x")
        require(x.dtype.is_floating, f"Dropout needs a floating-point tensor, not {x.dtype.name}.")
        if not isinstance(rate, Operand):
            require(0 <= rate < 1, f"The drop rate must be from 0 up to but not including 1. It is {rate:g}.")
            if rate == 0:
                return x  # type: ignore[no-any-return]
        rate = convert_to_tensor(rate, x.dtype, "rate")
        dims.with_rank(rate.dims, 0, "keep_prob or rate")
        if isinstance(noise_shape, list | tuple) and any(size is None for size in noise_shape):
            noise_shape = [shape_of(x)[axis] if size is None else size for axis, size in enumerate(noise_shape)]
        noise = random_uniform(shape_of(x) if noise_shape is None else noise_shape, seed=seed, dtype=x.dtype)
        scale, kept = 1 / (1 - rate), noise >= rate
        result: Tensor = x * scale * cast(kept, x.dtype)
        result.set_shape(x.shape)
        return result


def set_random_seed(seed: int | None) -> None:
    """Make the random ops built from now on draw the same numbers in every session."""
    get_default_graph().seed = seed
