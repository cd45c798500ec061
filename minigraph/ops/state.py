"""The ops that hold and change a variable's value. The value lives in a session, in a Cell."""

import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.graph import dims, dtypes
from minigraph.graph.build import build
from minigraph.graph.dims import Dims
from minigraph.graph.dtypes import ANY, INDEX, NUMBER, DType
from minigraph.graph.errors import FailedPreconditionError
from minigraph.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.graph.operand import TensorLike
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.gathering import add_rows, check_indices
from minigraph.ops.rules import require
from minigraph.ops.slicing import decoded_index


class Cell:
    """One variable's storage in one session.

    A write swaps in a new array. So whoever read the old one still has it, and no write can stop halfway.
    Only a scatter changes an array in place, in one call, and only if nobody else holds it.
    """

    def __init__(self, op: Operation, value: Array | None = None) -> None:
        self.op = op
        self.shape: Dims = op.attrs["shape"]
        self.value = value
        self.lock = threading.RLock()

    def read(self) -> Array:
        with self.lock:
            if self.value is None:
                raise FailedPreconditionError(None, self.op, _uninitialised(self.op))
            return self.value


class FedCell(Cell):
    """The value of a variable that was fed. A write to it would be lost, so it is refused."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            raise ValueError(f"the variable '{self.op.name}' is fed, so this run cannot change it")
        super().__setattr__(name, value)


def _uninitialised(variable: Operation) -> str:
    graph, tensor = variable.graph, variable.outputs[0]
    local = any(other.op is variable for other in graph.get_collection("local_variables"))
    initializer = f"tf.{'local' if local else 'global'}_variables_initializer()"
    cure = f"Run sess.run({initializer}) first, in this session, or restore a checkpoint."
    groups = [op for op in graph.ops if op.type == "NoOp" and op.name.rpartition("/")[2].startswith("init")]
    if groups and groups[-1].id < variable.id and not local:
        cure = (
            f"It was built after the initializer ({groups[-1].origin}), which covers only the variables before it. "
            f"An optimizer such as Adam builds variables too. Call {initializer} last."
        )
    return (
        f"Attempting to use uninitialized value {variable.name}, a variable of {tensor.summary()}.\n"
        f"  built at {variable.origin.quoted()}\n{cure}"
    )


def _variable_shape(shape: Dims, dtype: DType) -> Spec:
    spec = Spec(dtype, shape)
    spec.holds_cell = True
    return spec


def storage(state: Cell) -> Cell:
    return state


VARIABLE = OpDef("VariableV2", storage, _variable_shape, not_differentiable, {}, stateful=True, state=Cell)


def _on_cell(type: str, kernel: Callable[..., Any], infer: Any, formula: str, **inputs: dtypes.Kind) -> OpDef:
    return OpDef(type, kernel, infer, not_differentiable, inputs, formula, stateful=True, cell_inputs=(0,))


def cell_of(variable: TensorLike) -> Tensor:
    """The tensor that carries a variable's Cell. The result of an assignment can stand for its variable."""
    tensor = getattr(variable, "graph_element", variable)
    while isinstance(tensor, Tensor) and tensor.op.definition.cell_inputs == (0,):
        tensor = tensor.op.inputs[0]
    if not (isinstance(tensor, Tensor) and tensor.holds_cell):
        raise TypeError(
            f"Only a tf.Variable can be changed, and {variable!r} is not one. "
            "Note that `v = v + 1` and `v += 1` give a plain tensor; v.assign_add(1) changes the variable."
        )
    return tensor


def overwrite(cell: Cell, value: Array, validate_shape: bool = True) -> Array:
    with cell.lock:
        shape = cell.shape if cell.value is None else cell.value.shape
        if validate_shape and value.shape != shape:
            require(dims.compatible(value.shape, shape))
        cell.value = value
    return value


def _assign_shape(variable: Spec, value: Spec, validate_shape: bool = True) -> Spec:
    require(
        not validate_shape or dims.compatible(variable.dims, value.dims),
        f"a value of shape {dims.show(value.dims)} does not fit a variable of shape {dims.show(variable.dims)}",
    )
    return Spec(value.dtype, dims.merge(variable.dims, value.dims) if validate_shape else value.dims)


ASSIGN = _on_cell("Assign", overwrite, _assign_shape, "{0} ← {1}", ref=ANY, value=ANY)


def assign(
    ref: TensorLike,
    value: TensorLike,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """An op that sets a variable and gives its new value. Like any op, it does nothing until it is run."""
    if isinstance(ref, Tensor) and "assign" in vars(ref):  # a slice of a variable
        return ref.assign(value, name)
    cell = cell_of(ref)
    result = build(ASSIGN, cell, value, name=name, validate_shape=validate_shape is None or bool(validate_shape))
    if cell.dims is not None and result.dims != cell.dims and not result.op.attrs["validate_shape"]:
        cell.graph.variables_keep_shape = False
    return result


def _combine(how: np.ufunc, cell: Cell, delta: Array, out: Array | None) -> Array:
    with cell.lock:  # held from the read to the write, so that no other thread's update is lost
        old = cell.value if cell.value is not None else cell.read()
        require(old.shape == delta.shape)
        new: Array = how(old, delta, out)
        cell.value = new
    return new


def increase(cell: Cell, delta: Array, out: Array | None = None) -> Array:
    return _combine(np.add, cell, delta, out)


def decrease(cell: Cell, delta: Array, out: Array | None = None) -> Array:
    return _combine(np.subtract, cell, delta, out)


ASSIGN_ADD = _on_cell("AssignAdd", increase, _assign_shape, "{0} ← {0} + {1}", ref=NUMBER, value=NUMBER)
ASSIGN_SUB = _on_cell("AssignSub", decrease, _assign_shape, "{0} ← {0} − {1}", ref=NUMBER, value=NUMBER)


def assign_add(ref: TensorLike, value: TensorLike, use_locking: bool | None = None, name: str | None = None) -> Tensor:
    return build(ASSIGN_ADD, cell_of(ref), value, name=name)


def assign_sub(ref: TensorLike, value: TensorLike, use_locking: bool | None = None, name: str | None = None) -> Tensor:
    return build(ASSIGN_SUB, cell_of(ref), value, name=name)


def _scatter(how: np.ufunc | None, cell: Cell, indices: Array, rows: Array) -> Array:
    """Change some rows. Copying a big table for each would be slow, so do it in place if nobody else can see it."""
    with cell.lock:
        alone = sys.getrefcount(cell.value) == 2  # the cell's reference and the argument
        table = cell.read()
        shape = indices.shape + table.shape[1:]
        require(table.ndim and rows.shape in (shape, ()))
        check_indices(indices, len(table))
        if not (alone and table.flags.owndata and table.flags.carray):
            table = table.copy()
        if how is None:
            table[indices] = rows
        else:
            add_rows(table, indices, rows if rows.shape == shape else np.broadcast_to(rows, shape), how)
        cell.value = table
    return table


def replace_rows(cell: Cell, indices: Array, rows: Array) -> Array:
    return _scatter(None, cell, indices, rows)


def increase_rows(cell: Cell, indices: Array, rows: Array) -> Array:
    return _scatter(np.add, cell, indices, rows)


def decrease_rows(cell: Cell, indices: Array, rows: Array) -> Array:
    return _scatter(np.subtract, cell, indices, rows)


def _scatter_shape(variable: Spec, indices: Spec, rows: Spec) -> Spec:
    if variable.dims is not None and indices.dims is not None and rows.dims != ():
        dims.merge(rows.dims, indices.dims + variable.dims[1:])
    return Spec(variable.dtype, variable.dims)


_ROWS = {"ref": NUMBER, "indices": INDEX, "updates": NUMBER}
SCATTER_UPDATE = _on_cell(
    "ScatterUpdate", replace_rows, _scatter_shape, "{0}[{1}] ← {2}", ref=ANY, indices=INDEX, updates=ANY
)
SCATTER_ADD = _on_cell("ScatterAdd", increase_rows, _scatter_shape, "{0}[{1}] ← {0}[{1}] + {2}", **_ROWS)
SCATTER_SUB = _on_cell("ScatterSub", decrease_rows, _scatter_shape, "{0}[{1}] ← {0}[{1}] − {2}", **_ROWS)


def scatter_update(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = True, name: str | None = None
) -> Tensor:
    return build(SCATTER_UPDATE, cell_of(ref), indices, updates, name=name)


def scatter_add(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return build(SCATTER_ADD, cell_of(ref), indices, updates, name=name)


def scatter_sub(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return build(SCATTER_SUB, cell_of(ref), indices, updates, name=name)


def replace_slice(cell: Cell, begin: Array, end: Array, strides: Array, value: Array, **masks: int) -> Array:
    with cell.lock:
        whole, index = np.array(cell.read()), decoded_index(begin, end, strides, masks)
        require(whole[index].shape == value.shape)
        whole[index] = value
        cell.value = whole
    return whole


def _slice_assign_shape(variable: Spec, begin: Spec, end: Spec, strides: Spec, value: Spec, **masks: int) -> Spec:
    return Spec(variable.dtype, variable.dims)


_SLICE = {"ref": ANY, "begin": INDEX, "end": INDEX, "strides": INDEX, "value": ANY}
SLICE_ASSIGN = _on_cell("StridedSliceAssign", replace_slice, _slice_assign_shape, "{0}[{1}:{2}] ← {4}", **_SLICE)


def assign_slice(variable: TensorLike, part: Operation, value: TensorLike, name: str | None = None) -> Tensor:
    """What `v[i].assign(value)` builds, where `part` is the op of v[i]. It gives the whole new value."""
    cell, name = cell_of(variable), name or f"{part.name}/_assign"
    return build(SLICE_ASSIGN, cell, *part.inputs[1:], value, name=name, **part.attrs)


def has_value(cell: Cell) -> np.bool_:
    return np.bool_(cell.value is not None)


def _flag(variable: Spec) -> Spec:
    return Spec(dtypes.bool, ())


IS_INITIALIZED = _on_cell("IsVariableInitialized", has_value, _flag, "is_initialized({0})", ref=ANY)


def is_variable_initialized(variable: TensorLike) -> Tensor:
    return build(IS_INITIALIZED, cell_of(variable))
