"""Putting tensors together and taking them apart. Each op's gradient is its opposite."""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np

from minigraph.core.graph import dims, hooks, nest
from minigraph.core.graph.build import build, build_op, convert_to_tensor
from minigraph.core.graph.dims import Size
from minigraph.core.graph.dtypes import ANY, AXIS, INDEX, DType
from minigraph.core.graph.graph import Operand, Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import graph_of, name_scope
from minigraph.core.ops.basic import identity
from minigraph.core.ops.rules import MOST_STATIC_INTS, Gradients, int_vector, require, static_ints, unknown_sizes
from minigraph.ops.array.creation import zeros_like
from minigraph.ops.array.indexed_slices import Gradient, IndexedSlices
from minigraph.ops.helpers.rules import known_int, total
from minigraph.ops.helpers.traits import FRESH, Traits, slots


def or_zeros(grads: Sequence[Tensor | None], op: Operation) -> list[Tensor]:
    """An output that the loss does not use has a gradient of zero."""
    return [zeros_like(output) if grad is None else grad for grad, output in zip(grads, op.outputs)]


def _same_dtype(values: Sequence[TensorLike], prefix: str, dtype: DType | None = None) -> list[Tensor]:
    """The values as tensors. Python values take the dtype of any tensor among them."""
    leaves = nest.flatten(list(values))
    dtype = dtype or next((leaf.dtype.base_dtype for leaf in leaves if isinstance(leaf, Operand)), None)
    tensors = []
    for index, value in enumerate(values):
        tensors.append(convert_to_tensor(value, None if isinstance(value, Operand) else dtype, f"{prefix}{index}"))
        dtype = dtype or tensors[0].dtype
    return tensors


def stacked(*values: Array, axis: int) -> Array:
    return np.array(values, values[0].dtype) if axis == 0 and values[0].dtype != object else np.stack(values, axis)


def _stack_shape(*values: Spec, axis: int) -> Spec:
    sizes, dtype = reduce(dims.merge, [value.dims for value in values]), values[0].dtype
    if sizes is None:
        spec = Spec(dtype, None)
        spec.partial = (None,) * len(values) if dtype in INDEX.allowed else None  # if it is a shape or an index
        return spec
    place = dims.positive_axis(axis, len(sizes) + 1)
    if sizes == () and dtype in INDEX.allowed:
        return int_vector(dtype, tuple(known_int(value, "") for value in values))
    return Spec(dtype, (*sizes[:place], len(values), *sizes[place:]))


def stack_gradient(op: Operation, grad: Tensor) -> Gradients:
    return unstack(grad, len(op.inputs), op.attrs["axis"])


PACK = OpDef("Pack", stacked, _stack_shape, stack_gradient, {"*values": ANY}, traits=FRESH)


def _pack(values: Sequence[TensorLike], dtype: DType | None, name: str, axis: int = 0) -> Tensor:
    with name_scope(name, values=nest.flatten(list(values))) as scope:
        packed = build(PACK, *_same_dtype(values, "", dtype), name=scope, axis=axis)
    if dtype and packed.dtype is not dtype:
        raise TypeError(f"Expected {dtype.name}, but the list holds {packed.dtype.name} tensors. Use tf.cast.")
    return packed


hooks.pack = _pack


def stack(values: TensorLike, axis: int = 0, name: str = "stack") -> Tensor:
    """Join tensors of one shape along a new axis."""
    return convert_to_tensor(values, name=name or "stack") if axis == 0 else _pack(values, None, name or "stack", axis)


def unstacked(x: Array, num: int, axis: int) -> list[Array]:
    require(x.shape[axis] == num)
    before = (slice(None),) * (axis % x.ndim)
    return [x[(*before, index, ...)] for index in range(num)]


def _unstack_shape(x: Spec, num: int, axis: int) -> list[Spec]:
    if x.dims is None:
        return [Spec(x.dtype, None)] * num
    place = dims.positive_axis(axis, len(x.dims))
    require(x.dims[place] in (num, None), f"axis {axis} has size {x.dims[place]}, not {num}")
    return [Spec(x.dtype, x.dims[:place] + x.dims[place + 1 :])] * num


def unstack_gradient(op: Operation, *grads: Tensor | None) -> Gradients:
    return [stack(or_zeros(grads, op), op.attrs["axis"])]


UNPACK = OpDef("Unpack", unstacked, _unstack_shape, unstack_gradient, {"value": ANY}, "unstack({0})")


def unstack(value: TensorLike, num: int | None = None, axis: int = 0, name: str = "unstack") -> list[Tensor]:
    """A list of the slices along `axis`."""
    if num is None:
        value = convert_to_tensor(value)
        num = None if value.dims is None else value.dims[dims.positive_axis(axis, len(value.dims))]
        require(num is not None, f"Cannot tell how many tensors to unstack from shape {value.shape}. Pass num.")
    return list(build_op(UNPACK, [value], name, {"num": int(num or 0), "axis": axis}).outputs)


def joined(*values_and_axis: Array) -> Array:
    return np.concatenate(values_and_axis[:-1], values_and_axis[-1].item())


def _concat_shape(*values_and_axis: Spec) -> Spec:
    *values, axis = values_and_axis
    dtype, place = values[0].dtype, known_int(axis, "axis")
    common = reduce(dims.merge, map(unknown_sizes, values))
    require(common != (), "scalars cannot be concatenated. Use tf.stack")
    if common is None or place is None:
        return Spec(dtype, common)
    place = dims.positive_axis(place, len(common))
    shapes = [value.dims or common for value in values]
    rest = reduce(dims.merge, [sizes[:place] + sizes[place + 1 :] for sizes in shapes])  # type: ignore[arg-type]
    length = total(sizes[place] for sizes in shapes)
    if len(common) == 1 and dtype in INDEX.allowed and (length or 0) <= MOST_STATIC_INTS:  # it may be a shape
        parts = [static_ints(value) for value in values]
        if None not in parts:
            return int_vector(dtype, tuple(item for part in parts for item in part or ()))
    return Spec(dtype, (*rest[:place], length, *rest[place:]))


def _cut(x: Array, sizes: Sequence[int], axis: int) -> list[Array]:
    require(sum(sizes) == x.shape[axis] and min(sizes) >= 0)
    before = (slice(None),) * (axis % x.ndim)
    return [x[(*before, slice(end - size, end))] for size, end in zip(sizes, accumulate(sizes))]


def split_like(grad: Array, axis: Array, *parts: Array) -> list[Array]:
    return _cut(grad, [part.shape[axis] for part in parts], axis.item())


def _shapes_of_parts(grad: Spec, axis: Spec, *parts: Spec) -> list[Spec]:
    return [Spec(grad.dtype, part.dims) for part in parts]


def split_gradient(op: Operation, *grads: Tensor | None) -> Gradients:
    """The three ops that split take their value and their axis in different places."""
    value, axis = {"Split": (1, 0), "SplitV": (0, 2), "SplitLike": (0, 1)}[op.type]
    return [None] * value + [concat(or_zeros(grads, op), op.inputs[axis])]


SPLIT_LIKE = OpDef(
    "SplitLike",
    split_like,
    _shapes_of_parts,
    split_gradient,
    {"value": ANY, "axis": AXIS, "*parts": ANY},
    "split({0}, axis={1})",
    shape_only=range(2, 2**31),
)


def concat_gradient(op: Operation, grad: Gradient) -> Any:
    *values, axis = op.inputs
    if isinstance(grad, IndexedSlices):
        return hooks.operators["split_sparse"](grad, values, axis)
    return build_op(SPLIT_LIKE, [grad, axis, *values]).outputs


def _concat_formula(op: Operation, *known: Any) -> str:
    count = len(op.inputs) - 1
    return f"concat({', '.join(slots(count))}, axis={{{count}}})"


CONCAT = OpDef(
    "ConcatV2",
    joined,
    _concat_shape,
    concat_gradient,
    {"*values": ANY, "axis": AXIS},
    traits=Traits(fresh=True, takes_sparse=True, noun="joined", formula_for=_concat_formula),
)


def concat(values: TensorLike, axis: TensorLike, name: str = "concat") -> Tensor:
    """Join tensors along an axis that they have. TensorFlow 0.x took the axis first, and that works too."""
    if isinstance(values, int | np.integer):
        values, axis = axis, values
    values = values if isinstance(values, list | tuple) else [values]
    require(values, "tf.concat needs at least one tensor.")
    with name_scope(name, "concat", nest.flatten(values)) as scope:
        if len(values) == 1:
            convert_to_tensor(axis, name="concat_dim")
            return identity(values[0], "concat")
        return build(CONCAT, *_same_dtype(values, "values_"), axis, name=scope)


def _parts(x: Spec, axis: Spec, sizes_of: Any, count: int) -> list[Spec]:
    place = known_int(axis, "axis")
    if x.dims is None or place is None:
        return [Spec(x.dtype, unknown_sizes(x))] * count
    place = dims.positive_axis(place, len(x.dims))
    return [Spec(x.dtype, (*x.dims[:place], size, *x.dims[place + 1 :])) for size in sizes_of(x.dims[place])]


def _equal_sizes(whole: Size, count: int) -> list[Any]:
    require(count > 0 and (whole or 0) % count == 0, f"a size of {whole} does not split into {count} equal parts")
    return [None if whole is None else whole // count] * count


def split_evenly(axis: Array, x: Array, num_split: int) -> list[Array]:
    return _cut(x, _equal_sizes(x.shape[axis], num_split), axis.item())


def _split_shape(axis: Spec, x: Spec, num_split: int) -> list[Spec]:
    return _parts(x, axis, lambda whole: _equal_sizes(whole, num_split), num_split)


def _given_sizes(whole: Size, sizes: Sequence[Size]) -> list[Any]:
    """The sizes, with any -1 replaced by what is left."""
    used = total(size for size in sizes if size != -1)
    left = None if whole is None or used is None else whole - used
    fits = left is None or (left >= 0 if -1 in sizes else left == 0)
    require(fits and sizes.count(-1) <= 1, f"the sizes {list(sizes)} do not add up to {whole}")
    return [left if size == -1 else size for size in sizes]


def split_by_sizes(x: Array, sizes: Array, axis: Array, num_split: int) -> list[Array]:
    require(len(sizes) == num_split, f"expected {num_split} sizes")
    return _cut(x, _given_sizes(x.shape[axis], sizes.tolist()), axis.item())


def _split_v_shape(x: Spec, sizes: Spec, axis: Spec, num_split: int) -> list[Spec]:
    dims.merge(sizes.dims, (num_split,))
    return _parts(x, axis, lambda whole: _given_sizes(whole, static_ints(sizes) or [None] * num_split), num_split)


SPLIT = OpDef("Split", split_evenly, _split_shape, split_gradient, {"split_dim": AXIS, "value": ANY}, "split({1})")
SPLIT_V = OpDef(
    "SplitV",
    split_by_sizes,
    _split_v_shape,
    split_gradient,
    {"value": ANY, "size_splits": INDEX, "split_dim": AXIS},
    "split({0}, {1})",
)


def split(
    value: TensorLike, num_or_size_splits: TensorLike, axis: TensorLike = 0, num: int | None = None, name: str = "split"
) -> list[Tensor]:
    """Cut into equal parts, or parts of the given sizes. TensorFlow 0.x's (axis, number, value) works too."""
    if isinstance(value, int | np.integer):
        value, axis = axis, value
    with graph_of([value]).as_default():
        sizes = convert_to_tensor(num_or_size_splits)
    if sizes.dims == () and not isinstance(num_or_size_splits, Operand):
        return list(build_op(SPLIT, [axis, value], name, {"num_split": int(num_or_size_splits)}).outputs)
    num = num or dims.with_rank(sizes.dims, 1, "a tensor of sizes")[0]
    require(num is not None, "Cannot tell how many parts to split into. Pass num.")
    return list(build_op(SPLIT_V, [value, sizes, axis], name, {"num_split": num}).outputs)
