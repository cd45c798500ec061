"""Each op in NumPy's own words, as a template: {0} is the first input, and {softmax} one of the helpers.

An op that is not here, or whose function gives None, is written as a call of its kernel.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.ops.broadcasting import stretched_axes
from minigraph.debug.listing.calls import Call, Value
from minigraph.debug.listing.literals import number_text, only_number, shape_text
from minigraph.ops.array.slicing import index_of, index_text
from minigraph.ops.helpers.user_ops import is_users

_TEMPLATES = {
    **dict.fromkeys(["Add", "AddV2", "BiasAdd", "AssignAdd"], "{0} + {1}"),
    **dict.fromkeys(["Sub", "AssignSub"], "{0} - {1}"),
    **dict.fromkeys(["copy", "export"], "{0}"),
    **dict.fromkeys(["read", "contents"], "{0}.value"),
    "draft": "{Draft}({0})",
    "Assign": "{1}",
    "Mul": "{0} * {1}",
    "RealDiv": "{0} / {1}",
    "FloorDiv": "{0} // {1}",
    "FloorMod": "{0} % {1}",
    "Pow": "{0} ** {1}",
    "Neg": "-{0}",
    "Square": "{0} ** 2",
    "SquaredDifference": "({0} - {1}) ** 2",
    "Reciprocal": "1 / {0}",
    "Rsqrt": "1 / np.sqrt({0})",
    "Abs": "np.abs({0})",
    "Round": "np.round({0})",
    "MulNoNan": "np.where({1} == 0, 0, {0} * {1})",
    "L2Loss": "({0} ** 2).sum() / 2",
    "Equal": "{0} == {1}",
    "NotEqual": "{0} != {1}",
    "Less": "{0} < {1}",
    "LessEqual": "{0} <= {1}",
    "Greater": "{0} > {1}",
    "GreaterEqual": "{0} >= {1}",
    "LogicalAnd": "{0} & {1}",
    "LogicalOr": "{0} | {1}",
    "LogicalNot": "~{0}",
    "SelectV2": "np.where({0}, {1}, {2})",
    "Where": "np.argwhere({0})",
    "Sigmoid": "{sigmoid}({0})",
    "Relu": "np.maximum({0}, 0)",
    "ReluGrad": "{0} * ({1} > 0)",
    "Relu6": "np.clip({0}, 0, 6)",
    "Elu": "np.where({0} > 0, {0}, np.expm1({0}))",
    "Selu": "1.0507009873554805 * np.where({0} > 0, {0}, 1.6732632423543772 * np.expm1({0}))",
    "Softplus": "np.logaddexp(0, {0})",
    "Softsign": "{0} / (np.abs({0}) + 1)",
    "Tile": "np.tile({0}, {1})",
    "ScatterUpdate": "{put}({0}, {1}, {2})",
    "ScatterAdd": "{add_at}({0}, {1}, {2})",
    "ScatterSub": "{add_at}({0}, {1}, -{2})",
}

Spelling = Callable[..., str | None]  # (call, *inputs)
_FUNCTIONS: dict[str, Spelling] = {}


def template_of(call: Call) -> str | None:
    type, kernel = call.definition.type, call.kernel
    if call.template:
        return call.template
    if is_users(call.definition) or any(x.dtype is dtypes.string for x in (*call.inputs, *call.outputs)):
        return _TEMPLATES[type] if type in ("copy", "export") else None
    if type in _TEMPLATES:
        return _TEMPLATES[type]
    if isinstance(kernel, np.ufunc):
        return f"np.{kernel.__name__}({_slots(call.inputs)})"
    try:
        return _FUNCTIONS[type](call, *call.inputs) if type in _FUNCTIONS else None
    except _Unknown:
        return None


class _Unknown(Exception):
    """Only the run will tell."""


def _spells(*types: str) -> Callable[[Spelling], Spelling]:
    def register(function: Spelling) -> Spelling:
        _FUNCTIONS.update(dict.fromkeys(types, function))
        return function

    return register


def _slots(inputs: Sequence[Value], between: str = ", ") -> str:
    return between.join(f"{{{place}}}" for place in range(len(inputs)))


def _known(value: Value) -> Any:
    if value.known is None:
        raise _Unknown
    return value.known.tolist()


def _sizes(value: Value) -> tuple[Any, ...]:
    if value.dims is None:
        raise _Unknown
    return value.dims


def _shape(value: Value, place: int) -> str:
    """The shape of the input at `place`."""
    return shape_text(value.dims) if dims.is_full(value.dims) else f"{{{place}}}.shape"


def _numbers(value: Value, place: int) -> str:
    """An input that is a shape."""
    return f"{{{place}}}" if value.known is None else shape_text(value.known.reshape(-1).tolist())


def _type(value: Value) -> str:
    return f"np.{value.dtype.numpy.name}"


def _over(axes: Sequence[int], rank: int, keepdims: bool) -> list[str]:
    if len(axes) == rank and not keepdims:
        return []
    return [f"axis={shape_text(axes)}"] + ["keepdims=True"] * keepdims


# Arithmetic


@_spells("MatMul", "BatchMatMulV2")
def _product(call: Call, a: Value, b: Value) -> str:
    flip = ".T" if call.definition.type == "MatMul" else ".mT"
    return f"{{0}}{flip * call.attrs['transpose_a']} @ {{1}}{flip * call.attrs['transpose_b']}"


@_spells("AddN")
def _sum_of_all(call: Call, *terms: Value) -> str:
    return _slots(terms, " + ") if len(terms) <= 16 else f"sum([{_slots(terms)}])"


@_spells("Sum", "Mean", "Max", "Min", "Prod", "All", "Any")
def _reduction(call: Call, x: Value, axes: Value) -> str | None:
    method, rank = call.definition.type.lower(), len(_sizes(x))
    if (method == "mean" and x.dtype.is_integer) or 0 in _sizes(x):
        return None
    listed = sorted({axis % (rank or 1) for axis in np.ravel(_known(axes)).astype(int).tolist()})
    keywords = _over(listed, rank, call.attrs["keep_dims"])
    keywords += [f"dtype={_type(x)}"] * (x.dtype.is_integer and method in ("sum", "prod"))
    return f"{{0}}.{method}({', '.join(keywords)})"


@_spells("ArgMax", "ArgMin")
def _place_of_extreme(call: Call, x: Value, axis: Value) -> str:
    convert = ".astype(np.int32)" * (call.outputs[0].dtype is dtypes.int32)
    return f"{{0}}.{call.definition.type.lower()}(axis={int(np.ravel(_known(axis))[0])}){convert}"


@_spells("Unbroadcast")
def _unbroadcast(call: Call, gradient: Value, x: Value) -> str:
    wide, narrow = gradient.dims, x.dims
    if not (dims.is_full(wide) and dims.is_full(narrow) and x.dtype.is_floating):
        return "{unbroadcast}({0}, {1})"
    axes, keepdims = stretched_axes(wide, narrow), len(wide) == len(narrow)
    reshape = "" if keepdims or len(axes) == len(wide) - len(narrow) else f".reshape({shape_text(narrow)})"
    return f"{{0}}.sum({', '.join(_over(axes, len(wide), keepdims))}){reshape}"


@_spells("Softmax", "LogSoftmax")
def _softmax(call: Call, logits: Value) -> str | None:
    name, axis = "softmax" if call.definition.type == "Softmax" else "log_softmax", call.attrs["axis"]
    return None if 0 in (logits.dims or ()) else f"{{{name}}}({{0}}{f', axis={axis}' * (axis != -1)})"


@_spells("LeakyRelu")
def _leaky(call: Call, x: Value) -> str:
    return f"np.where({{0}} > 0, {{0}}, {number_text(np.float32(call.attrs['alpha']))} * {{0}})"


@_spells("Cast")
def _cast(call: Call, x: Value) -> str:
    return f"{{0}}.astype({_type(call.outputs[0])})"


@_spells("Select")
def _select(call: Call, condition: Value, x: Value, y: Value) -> str:
    spare = len(_sizes(x)) - len(_sizes(condition))  # a vector picks whole rows
    index = f"[:{', None' * spare}]" if spare and condition.dims else ""
    return f"np.where({{0}}{index}, {{1}}, {{2}})"


@_spells("OneHot")
def _one_hot(call: Call, labels: Value, depth: Value, on: Value, off: Value) -> str | None:
    is_plain = call.attrs["axis"] == -1 and (_known(on), _known(off)) == (1, 0)
    return f"{{one_hot}}({{0}}, {_known(depth)}, {_type(on)})" if is_plain else None


# Shapes


@_spells("Shape")
def _shape_of(call: Call, x: Value) -> str:
    return f"{_type(call.outputs[0])}({{0}}.shape)"


@_spells("Size")
def _size_of(call: Call, x: Value) -> str:
    return f"{_type(call.outputs[0])}({{0}}.size)"


@_spells("Reshape", "ExpandDims", "Squeeze")
def _reshape(call: Call, x: Value, *more: Value) -> str | None:
    old, new, type = x.dims, call.outputs[0].dims, call.definition.type
    if type == "ExpandDims":
        axis = int(np.ravel(_known(more[0]))[0]) % (len(_sizes(x)) + 1)
        return f"{{0}}[{':, ' * axis}None]"
    if 0 in (*(old or ()), *(new or ())) and not dims.is_full(new):
        return None
    if not dims.is_full(new):
        return f"{{0}}.reshape({_numbers(more[0], 1)})" if more else None
    if old and dims.is_full(old) and 1 not in old and old == tuple(size for size in new if size != 1):
        index = ", ".join("None" if size == 1 else ":" for size in new)
        return f"{{0}}[{index.rstrip(':, ') or ':'}]"
    return f"{{0}}.reshape({', '.join(map(str, new)) or '()'})"


@_spells("Transpose")
def _transpose(call: Call, x: Value, order: Value) -> str:
    axes = None if order.known is None else _known(order)
    return "{0}.T" if axes == [1, 0] else f"{{0}}.transpose({', '.join(map(str, axes)) if axes else '{1}'})"


@_spells("BroadcastTo")
def _broadcast(call: Call, x: Value, shape: Value) -> str:
    return f"np.full({_numbers(shape, 1)}, {{0}})" if x.dims == () else f"np.broadcast_to({{0}}, {_numbers(shape, 1)})"


@_spells("ZerosLike")
def _zeros(call: Call, x: Value) -> str | None:
    return None if x.dtype is dtypes.variant else f"np.zeros({_shape(x, 0)}, {_type(x)})"


@_spells("Fill")
def _fill(call: Call, shape: Value, value: Value) -> str:
    number = only_number(value.known) if value.is_literal else None
    return f"np.full({_numbers(shape, 0)}, {'{1}' if number is None else f'{number_text(number)}, {_type(value)}'})"


@_spells("Range")
def _range(call: Call, *bounds: Value) -> str | None:
    return f"np.arange({_slots(bounds)}, dtype={_type(bounds[0])})" if bounds[0].dtype.is_integer else None


# Joining, cutting and gathering


@_spells("ConcatV2")
def _concat(call: Call, *parts: Value) -> str:
    return f"np.concatenate([{_slots(parts[:-1])}], axis={_known(parts[-1])})"


@_spells("Pack")
def _stack(call: Call, *parts: Value) -> str:
    axis = call.attrs["axis"]
    return f"np.stack([{_slots(parts)}]{f', axis={axis}' * (axis != 0)})"


@_spells("Unpack")
def _unstack(call: Call, x: Value) -> str:
    return f"np.moveaxis({{0}}, {call.attrs['axis']}, 0)" if call.attrs["axis"] else "{0}"


@_spells("Split")
def _split(call: Call, axis: Value, x: Value) -> str:
    return f"np.split({{1}}, {call.attrs['num_split']}, axis={_known(axis)})"


def _index(call: Call, first: int) -> str:
    """The bounds of a slice are three inputs, from the `first`. One that varies is written as {1[0]}."""
    bounds = [
        _known(x) if x.known is not None else [f"{{{place}[{axis}]}}" for axis in range(_sizes(x)[0] or 0)]
        for place, x in enumerate(call.inputs[first:], first)
    ]
    if not all(bounds):
        raise _Unknown
    return index_text(index_of(*map(tuple, bounds), *call.attrs.values()))


def _box(call: Call, first: int) -> str:
    if any(x.known is None for x in call.inputs[first:]):
        return f"{{box}}({{{first}}}, {{{first + 1}}})"
    starts, sizes = (np.ravel(_known(x)).tolist() for x in call.inputs[first:])
    cuts = (slice(start or None, None if size == -1 else start + size, 1) for start, size in zip(starts, sizes))
    return index_text((*cuts, ...))


@_spells("StridedSlice", "Slice")
def _slice(call: Call, x: Value, *bounds: Value) -> str:
    return f"{{0}}[{(_index if len(bounds) == 3 else _box)(call, 1)}]"


@_spells("StridedSliceGrad", "SliceGrad")
def _unslice(call: Call, gradient: Value, x: Value, *bounds: Value) -> str:
    index = (_index if len(bounds) == 3 else _box)(call, 2)
    return f"{{put}}(np.zeros({_shape(x, 1)}, {_type(gradient)}), np.s_[{index}], {{0}})"


@_spells("AddSlices")
def _add_slices(call: Call, x: Value, pieces: Value, *bounds: Value) -> str | None:
    """The gradient of what each turn of a loop took a slice of."""
    masks = [mask for key, mask in call.attrs.items() if key != "cut"]
    if call.attrs["cut"] == "GatherGrad" and bounds[1].item and _known(bounds[1].item) == 0:
        places = "{2}"
    elif masks and bounds[0].item and (count := _sizes(bounds[0].item)[0]):
        symbols = [tuple(f"{word}[{axis}]" for axis in range(count)) for word in ("begin", "end")]
        index = index_text(index_of(*symbols, tuple(_known(bounds[2].item or bounds[2])), *masks))
        places = f"[np.s_[{index}] for begin, end in zip({{2}}, {{3}})]"
    else:
        return None
    return f"{{add_pieces}}(np.zeros({_shape(x, 0)}, {_type(x)}), {places}, {{1}})"


@_spells("SplitV")
def _split_unevenly(call: Call, x: Value, sizes: Value, axis: Value) -> str | None:
    widths = [_sizes(part)[_known(axis)] for part in call.outputs]
    return None if None in widths else f"np.split({{0}}, {np.cumsum(widths)[:-1].tolist()}, axis={_known(axis)})"


@_spells("SplitLike")
def _split_like(call: Call, whole: Value, axis: Value, *parts: Value) -> str:
    widths = ", ".join(f"{{{place}}}.shape[{_known(axis)}]" for place in range(2, len(parts) + 1))
    return f"np.split({{0}}, np.cumsum([{widths}], dtype=int), axis={_known(axis)})"


@_spells("Pad")
def _pad(call: Call, x: Value, widths: Value) -> str | None:
    return f"np.pad({{0}}, {'{1}' if widths.known is None else _known(widths)})" if x.dims else None


@_spells("ReverseSequence")
def _reverse_each(call: Call, x: Value, lengths: Value) -> str | None:
    return {
        (0, 1): "{reverse_each}({0}, {1})",
        (1, 0): "{reverse_each}({0}.swapaxes(0, 1), {1}).swapaxes(0, 1)",
    }.get((call.attrs["batch_dim"], call.attrs["seq_dim"]))


@_spells("ReverseV2")
def _reverse(call: Call, x: Value, axes: Value) -> str:
    return f"np.flip({{0}}, {shape_text(_known(axes))})"


@_spells("GatherV2")
def _gather(call: Call, x: Value, indices: Value, axis: Value) -> str:
    return f"{{0}}[{':, ' * (_known(axis) % len(_sizes(x)))}{{1}}]"


@_spells("GatherGrad")
def _ungather(call: Call, gradient: Value, x: Value, indices: Value, axis: Value) -> str:
    before = ":, " * (_known(axis) % len(_sizes(x)))
    return f"{{add_at}}(np.zeros({_shape(x, 1)}, {_type(gradient)}), np.s_[{before}{{2}}], {{0}})"


@_spells("GatherNd")
def _gather_nd(call: Call, x: Value, indices: Value) -> str | None:
    return None if 0 in (indices.dims or ()) else "{0}[tuple(np.moveaxis({1}, -1, 0))]"


@_spells("ScatterNd")
def _scatter_nd(call: Call, indices: Value, values: Value, shape: Value) -> str | None:
    zeros = f"np.zeros({_numbers(shape, 2)}, {_type(values)})"
    return None if 0 in (indices.dims or ()) else f"{{add_at}}({zeros}, tuple(np.moveaxis({{0}}, -1, 0)), {{1}})"


@_spells("Unique")
def _unique(call: Call, x: Value) -> str | None:
    return "{unique}({0})" if call.outputs[1].dtype is dtypes.int32 and x.dtype.is_integer else None


@_spells("UnsortedSegmentSum")
def _segment_sums(call: Call, data: Value, ids: Value, count: Value) -> str | None:
    row = _sizes(data)[len(_sizes(ids)) :]
    if not dims.is_full(row):
        return None
    shape = ", ".join(map(str, ["{2}" if count.known is None else _known(count), *row]))
    if ids.tensor is not None and ids.tensor.op.type == "Unique":  # so none is negative
        return f"{{add_at}}(np.zeros(({shape}), {_type(data)}), {{1}}, {{0}})"
    return f"{{add_at}}(np.zeros(({shape}), {_type(data)}), {{1}}[{{1}} >= 0], {{0}}[{{1}} >= 0])"
