"""tf.TensorArray: a list of tensors that a loop can write and read an item at a time, with gradients."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.control_flow.shelf import Shelf
from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dims import Dims, as_dims
from minigraph.core.graph.dtypes import ANY, INDEX, MIXED, DType, Kind
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import Gradients, require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import constant_value
from minigraph.ops.array.joining import concat
from minigraph.ops.helpers.composing import refuse
from minigraph.ops.helpers.tensor_shape import TensorShape

_FLOW = Kind("a TensorArray's flow", frozenset({dtypes.variant}))


def new_shelf(size: Array, dynamic_size: bool) -> Shelf:
    require(size >= 0, "a TensorArray's size cannot be negative")
    return Shelf(size.item(), dynamic_size)


def written(shelf: Shelf, indices: Array, values: Array) -> Shelf:
    """One value for one index, or a row for each of several."""
    if not indices.ndim:
        return shelf.put([(indices.item(), values)])
    require(values.shape[:1] == indices.shape, "there must be one index for each row")
    return shelf.put((index, values[place, ...]) for place, index in enumerate(indices.tolist()))


def read(shelf: Shelf, indices: Array, *like: Array, dtype: DType, shape: Dims) -> Array:
    """One value, or several stacked. An index that was never written gives zeros, if their shape is known."""
    found: list[Any] = [shelf.get(index) for index in indices.ravel().tolist()]
    if not found or any(value is None for value in found):
        shapes = [x.shape[indices.ndim :] for x in like] + [x.shape for x in found if x is not None] + [shape]
        require(dims.is_full(shapes[0]), "nothing was written there, and the TensorArray has no full element_shape")
        if not found:
            return np.zeros((0, *shapes[0]), dtype.numpy)
        found = [np.zeros(shapes[0], dtype.numpy) if value is None else value for value in found]
    return np.stack(found) if indices.ndim else found[0]


def size_of(shelf: Shelf) -> Array:
    return np.int32(shelf.size or 0)


def _flow(*inputs: Spec, **attrs: Any) -> Spec:
    return Spec(dtypes.variant, None)


def _read_shape(flow: Spec, indices: Spec, *like: Spec, dtype: DType, shape: Dims) -> Spec:
    require(len(indices.dims or ()) <= 1, "an index must be one number, or a list of them")
    if like or shape is None or indices.dims is None:
        return Spec(dtype, like[0].dims if like else None)
    return Spec(dtype, indices.dims + shape)


def write_gradient(op: Operation, grad: Tensor) -> Gradients:
    _, indices, values = op.inputs
    return [grad, None, build(READ, grad, indices, values, dtype=values.dtype, shape=None)]


def read_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(WRITE, creation.zeros_like(op.inputs[0]), op.inputs[1], grad)]


_AT = {"flow": _FLOW, "indices": INDEX}
NEW = OpDef("NewTensorArray", new_shelf, _flow, not_differentiable, {"size": INDEX}, "TensorArray({0})")
WRITE = OpDef("ArrayWrite", written, _flow, write_gradient, _AT | {"value": ANY}, "write({0}, {1}, {2})")
READ = OpDef("ArrayRead", read, _read_shape, read_gradient, _AT | {"*like": MIXED}, "{0}[{1}]", shape_only=(2,))
SIZE = OpDef(
    "ArraySize", size_of, lambda flow: Spec(dtypes.int32, ()), not_differentiable, {"flow": _FLOW}, "size({0})"
)


class TensorArray:
    """Writing gives a new TensorArray, so keep the result: `array = array.write(i, x)`. Each index is written once."""

    def __init__(
        self,
        dtype: Any,
        size: TensorLike = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: None = None,
        flow: None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        refuse("TensorArray", handle=handle, flow=flow)
        require(size is not None, "A TensorArray needs a size. If that may grow, give size=0 and dynamic_size=True.")
        self.dtype, self.dynamic_size, self._infer_shape = dtypes.as_dtype(dtype), bool(dynamic_size), infer_shape
        self._element = Spec(self.dtype, as_dims(element_shape))  # shared with the arrays that come from this one
        self.flow = build(NEW, size, name=name or "TensorArray", dynamic_size=self.dynamic_size)
        self._size = None if dynamic_size else self.flow.op.inputs[0]

    def with_flow(self, flow: Tensor) -> "TensorArray":
        twin = copy.copy(self)
        twin.flow = flow
        return twin

    @property
    def element_shape(self) -> TensorShape:
        return TensorShape(self._element.dims)

    def identity(self) -> "TensorArray":
        return self

    def size(self, name: str | None = None) -> Tensor:
        return build(SIZE, self.flow, name=name)

    def write(self, index: TensorLike, value: TensorLike, name: str | None = None) -> "TensorArray":
        return self._written(lambda value: _with_rank(index, 0), value, 0, name or "TensorArrayWrite")

    def scatter(self, indices: TensorLike, value: TensorLike, name: str | None = None) -> "TensorArray":
        return self._written(lambda value: _with_rank(indices, 1), value, 1, name or "TensorArrayScatter")

    def unstack(self, value: TensorLike, name: str | None = None) -> "TensorArray":
        return self._written(lambda value: creation.range(shape(value)[0]), value, 1, name or "TensorArrayUnstack")

    def _written(self, indices: Callable[[Tensor], Tensor], value: TensorLike, rank: int, name: str) -> "TensorArray":
        with name_scope(name, values=[self.flow]) as scope:
            value = convert_to_tensor(value, self.dtype, "value")
            if self._infer_shape and value.dims is not None:
                self._element.dims = dims.merge(self._element.dims, value.dims[rank:])
            return self.with_flow(build(WRITE, self.flow, indices(value), value, name=scope))

    def read(self, index: TensorLike, name: str | None = None) -> Tensor:
        return self._read(index, 0, name or "TensorArrayRead")

    def gather(self, indices: TensorLike, name: str | None = None) -> Tensor:
        return self._read(indices, 1, name or "TensorArrayGather")

    def stack(self, name: str | None = None) -> Tensor:
        stacked = self._read(creation.range(self.size()), 1, name or "TensorArrayStack")
        if self._size is not None and stacked.dims and (size := constant_value(self._size)) is not None:
            stacked.set_shape([size, *stacked.dims[1:]])
        return stacked

    def _read(self, indices: TensorLike, rank: int, name: str) -> Tensor:
        with name_scope(name, values=[self.flow]) as scope:
            return build(
                READ, self.flow, _with_rank(indices, rank), name=scope, dtype=self.dtype, shape=self._element.dims
            )

    def concat(self, name: str | None = None) -> Tensor:
        """The items end to end. They must have one shape."""
        stacked = self.stack()
        return reshape(stacked, concat([[-1], shape(stacked)[2:]], 0), name or "TensorArrayConcat")


def _with_rank(indices: TensorLike, rank: int) -> Tensor:
    tensor = convert_to_tensor(indices, preferred_dtype=dtypes.int32)
    tensor.set_shape(dims.with_rank(tensor.dims, rank, "the index"))
    return tensor
