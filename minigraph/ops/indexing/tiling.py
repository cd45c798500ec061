"""Repeating, mirroring and padding a tensor."""

from dataclasses import replace
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dtypes import ANY, INDEX
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import MOST_STATIC_INTS, Gradients, known_ints, require, static_ints
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array import creation, slicing
from minigraph.ops.array.basic import cast
from minigraph.ops.array.joining import stack
from minigraph.ops.array.shaping import size
from minigraph.ops.helpers.rules import either_spelling, total
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.indexing.gathering import unsorted_segment_sum
from minigraph.ops.math.logic import where
from minigraph.ops.math.reductions import reduce_sum


def tiled(x: Array, multiples: Array) -> Array:
    require(multiples.shape == (x.ndim,))
    return np.tile(x, multiples.tolist())


def _tile_shape(x: Spec, multiples: Spec) -> Spec:
    dims.with_rank(multiples.dims, 1, "multiples")
    times = static_ints(multiples)
    if times is None:
        return Spec(x.dtype, None if x.dims is None else (None,) * len(x.dims))
    sizes = dims.with_rank(x.dims, len(times), f"an input with {len(times)} multiples")
    require(all(n is None or n >= 0 for n in times), "multiples cannot be negative")
    return Spec(x.dtype, tuple(dims.count(pair) for pair in zip(sizes, times)))


def tile_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Split each axis into (copy, place in the copy), and add up the copies."""
    x, multiples = op.inputs
    split = reshape(stack([multiples, shape(x, out_type=multiples.dtype)], 1), [-1])
    return [reshape(reduce_sum(reshape(grad, split), creation.range(0, size(split), 2)), shape(x))]


TILE = OpDef("Tile", tiled, _tile_shape, tile_gradient, {"input": ANY, "multiples": INDEX}, "tile({0}, {1})")


def tile(input: TensorLike, multiples: TensorLike, name: str | None = None) -> Tensor:
    """Lay `multiples[i]` copies end to end along axis i."""
    return build(TILE, input, multiples, name=name)


def flipped(x: Array, axis: Array) -> Array:
    require(axis.ndim == 1)
    return np.flip(x, axis.tolist())


def _reverse_shape(x: Spec, axis: Spec) -> Spec:
    dims.with_rank(axis.dims, 1, "axis (write [n], not n)")
    if x.dims is not None:
        places = [dims.positive_axis(place, len(x.dims)) for place in known_ints(axis) or ()]
        require(len(set(places)) == len(places), "an axis is listed twice")
    return Spec(x.dtype, x.dims)


def reverse_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [reverse(grad, op.inputs[1])]


REVERSE = OpDef(
    "ReverseV2", flipped, _reverse_shape, reverse_gradient, {"tensor": ANY, "axis": INDEX}, "reverse({0}, {1})"
)


def reverse(tensor: TensorLike, axis: TensorLike, name: str | None = None) -> Tensor:
    """Reverse each axis in a list. TensorFlow 0.x took a Boolean for every axis, and that works too."""
    if isinstance(axis, list | tuple) and axis and all(isinstance(flag, bool) for flag in axis):
        axis = [place for place, flag in enumerate(axis) if flag]
    elif getattr(axis, "dtype", None) == dtypes.bool:
        axis = where(axis)[:, 0]
    return build(REVERSE, tensor, axis, name=name)


def reversed_rows(x: Array, lengths: Array, seq_dim: int, batch_dim: int) -> Array:
    rows = np.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    require(lengths.shape == rows.shape[:1], "there must be one length for each example")
    require(((lengths >= 0) & (lengths <= rows.shape[1])).all(), f"each length must be from 0 to {rows.shape[1]}")
    steps, ends = np.arange(rows.shape[1]), lengths[:, None]
    sources = np.where(steps < ends, ends - 1 - steps, steps)
    return np.ascontiguousarray(np.moveaxis(rows[np.arange(len(rows))[:, None], sources], (0, 1), (batch_dim, seq_dim)))


def _reverse_sequence_shape(x: Spec, lengths: Spec, seq_dim: int, batch_dim: int) -> Spec:
    require(
        seq_dim != batch_dim and min(seq_dim, batch_dim) >= 0, "seq_axis and batch_axis must be two axes, from 0 up"
    )
    (count,) = dims.with_rank(lengths.dims, 1, "seq_lengths")
    if x.dims is None:
        return Spec(x.dtype, None)
    dims.positive_axis(max(seq_dim, batch_dim), len(x.dims))
    return Spec(x.dtype, dims.merge(x.dims, tuple(count if i == batch_dim else None for i in range(len(x.dims)))))


def reverse_sequence_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(REVERSE_SEQUENCE, grad, op.inputs[1], **op.attrs)]


REVERSE_SEQUENCE = OpDef(
    "ReverseSequence",
    reversed_rows,
    _reverse_sequence_shape,
    reverse_sequence_gradient,
    {"input": ANY, "seq_lengths": INDEX},
    "reverse_sequence({0}, {1})",
    traits=FRESH,
)


def reverse_sequence(
    input: TensorLike,
    seq_lengths: TensorLike,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    """Reverse the first `seq_lengths[i]` steps of each example i, and leave its padding where it is."""
    steps = either_spelling("seq_axis", seq_axis, "seq_dim", seq_dim)
    examples = either_spelling("batch_axis", batch_axis, "batch_dim", batch_dim) or 0
    require(steps is not None, "tf.reverse_sequence needs a seq_axis.")
    return build(REVERSE_SEQUENCE, input, seq_lengths, name=name, seq_dim=int(steps), batch_dim=int(examples))


def _margins(x: Array, paddings: Array) -> Any:
    require(paddings.shape == (x.ndim, 2) and (paddings >= 0).all())
    return paddings.tolist()


def padded(x: Array, paddings: Array, filler: Array | None = None) -> Array:
    margins = _margins(x, paddings)
    require(filler is None or filler.ndim == 0, "constant_values must be a single value")
    filler = (b"" if x.dtype == object else 0) if filler is None else filler
    whole: Array = np.full([before + n + after for n, (before, after) in zip(x.shape, margins)], filler, x.dtype)
    whole[(*(slice(before, before + n) for n, (before, _) in zip(x.shape, margins)), ...)] = x
    return whole


def mirrored(x: Array, paddings: Array, mode: str) -> Array:
    margins = _margins(x, paddings)
    require(
        all(max(pair) <= max(n - (mode == "REFLECT"), 0) for n, pair in zip(x.shape, margins)),
        f"{mode} cannot pad the shape {x.shape} by {margins}: there is too little to mirror",
    )
    return np.pad(x, margins, mode.lower()) if margins else x.copy()  # type: ignore[call-overload]


def _pad_shape(x: Spec, paddings: Spec, *filler: Spec, mode: str = "") -> Spec:
    rank, _ = dims.merge(dims.with_rank(paddings.dims, 2, "paddings"), (None, 2)) or (None, None)
    require((rank or 0) <= MOST_STATIC_INTS, "there are more paddings than any array has axes")
    if rank is None and x.dims is None:
        return Spec(x.dtype, None)
    sizes = x.dims or () if rank is None else dims.with_rank(x.dims, rank, f"an input with {rank} pairs of paddings")
    amounts = known_ints(paddings)
    if amounts is None:
        return Spec(x.dtype, (None,) * len(sizes))
    require(min(amounts, default=0) >= 0, "paddings cannot be negative")
    return Spec(x.dtype, tuple(map(total, zip(sizes, amounts[::2], amounts[1::2]))))


def pad_gradient(op: Operation, grad: Tensor) -> Gradients:
    x, paddings, *filler = op.inputs
    inside = slicing.slice(grad, cast(paddings[:, 0], dtypes.int32), shape(x))
    return [inside, None, *(reduce_sum(grad - pad(inside, paddings)) for _ in filler)]


def mirror_pad_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Number the elements and mirror the numbers, to see whose copy each output is."""
    x, paddings = op.inputs
    sources = pad(reshape(creation.range(size(x)), shape(x)), paddings, op.attrs["mode"])
    return [reshape(unsorted_segment_sum(grad, sources, size(x)), shape(x))]


_PADDED = {"input": ANY, "paddings": INDEX}
PAD = OpDef("Pad", padded, _pad_shape, pad_gradient, _PADDED, "pad({0}, {1})", traits=FRESH)
PAD_WITH = replace(PAD, type="PadV2", inputs={**_PADDED, "constant_values": ANY}, formula="pad({0}, {1}, {2})")
MIRROR_PAD = OpDef("MirrorPad", mirrored, _pad_shape, mirror_pad_gradient, _PADDED, "mirror({0}, {1})", traits=FRESH)


def pad(
    tensor: TensorLike,
    paddings: TensorLike,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: TensorLike = 0,
) -> Tensor:
    """Add [before, after] elements to each axis. SYMMETRIC mirrors the edge too, and REFLECT leaves it out."""
    mode = mode.upper()
    require(mode in ("CONSTANT", "REFLECT", "SYMMETRIC"), f"mode {mode!r} is not CONSTANT, REFLECT or SYMMETRIC.")
    if mode != "CONSTANT":
        return build(MIRROR_PAD, tensor, paddings, name=name, mode=mode)
    if np.isscalar(constant_values) and constant_values == 0:
        return build(PAD, tensor, paddings, name=name)
    return build(PAD_WITH, tensor, paddings, constant_values, name=name)


def meshgrid(*args: TensorLike, indexing: str = "xy", name: str = "meshgrid") -> list[Tensor]:
    """For each vector, its coordinate at every point of the grid. With "xy", the first runs across the columns."""
    require(indexing in ("xy", "ij"), f"indexing must be 'xy' or 'ij', not {indexing!r}.")
    with name_scope(name, "meshgrid", args):
        axes = list(range(len(args)))
        lines = [reshape(x, [-1 if axis == own else 1 for axis in axes]) for own, x in enumerate(args)]
        sizes, dtype = [size(x) for x in args], convert_to_tensor(args[0]).dtype
        if indexing == "xy" and len(args) > 1:
            lines[:2] = [reshape(lines[own], [-1 if axis == 1 - own else 1 for axis in axes]) for own in (0, 1)]
            sizes[:2] = sizes[1], sizes[0]
        grid = creation.ones(sizes, dtype)
        return [line * grid for line in lines]
