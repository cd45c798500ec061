"""The ops that hold and change a variable's value. The value lives in a session, in a Cell.

The kernel of a write changes nothing: it takes the old value and gives the new one. A run stores its new values last.
"""

import operator
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from minigraph.graph import dims, dtypes
from minigraph.graph.build import build
from minigraph.graph.dims import Dims
from minigraph.graph.dtypes import ANY, INDEX, NUMBER, DType
from minigraph.graph.errors import FailedPreconditionError
from minigraph.graph.opdef import Array, OpDef, Spec, Write, not_differentiable
from minigraph.graph.operand import TensorLike
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.gathering import adding_rows, check_indices
from minigraph.ops.rules import require
from minigraph.ops.slicing import decoded_index


class Cell:
    """One variable's storage in one session."""

    def __init__(self, op: Operation, value: Array | None = None) -> None:
        self.op = op
        self.value = value
        self.lock = threading.RLock()  # held by a run that changes the variable, so that no thread's update is lost

    @property
    def shape(self) -> Dims:
        shape: Dims = self.op.attrs["shape"] if self.value is None else self.value.shape
        return shape

    def read(self) -> Array:
        if self.value is None:
            raise FailedPreconditionError(None, self.op, _uninitialised(self.op))
        return self.value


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


def _write(
    type: str, kernel: Callable[..., Any], infer: Any, formula: str, how: Write, inputs: Any, **more: Any
) -> OpDef:
    return OpDef(
        type,
        kernel,
        infer,
        not_differentiable,
        inputs,
        formula,
        fresh=True,
        stateful=True,
        writes=how,
        cell_inputs=(0,),
        **more,
    )


def reference(variable: TensorLike) -> Tensor:
    """The tensor through which a variable can be changed. The result of an assignment is one too."""
    tensor = getattr(variable, "graph_element", variable)
    if not (isinstance(tensor, Tensor) and (tensor.holds_cell or tensor.op.definition.writes)):
        raise TypeError(
            f"Only a tf.Variable can be changed, and {variable!r} is not one. "
            "Note that `v = v + 1` and `v += 1` give a plain tensor; v.assign_add(1) changes the variable."
        )
    return tensor


def build_write(definition: OpDef, ref: TensorLike, *inputs: TensorLike, name: str | None, **attrs: Any) -> Tensor:
    assert definition.writes
    ref = reference(ref)
    result = build(definition, ref, *inputs, name=name, **attrs)
    result.variable, result.op.writes = ref.variable, {ref.variable: definition.writes}
    if definition in ROW_WRITES and ref.variable not in ref.graph.scattered:
        ref.graph.scattered.add(ref.variable)
        ref.graph.revision += 1
    return result


def overwrite(old: Array | Cell, value: Array, validate_shape: bool = True, out: Array | None = None) -> Array:
    """A variable gets a copy, so that it shares no memory with a feed, a constant or another variable."""
    if validate_shape and value.shape != old.shape:
        require(dims.compatible(value.shape, old.shape))
    return value if value is out else np.array(value, order="C")


def _assign_shape(variable: Spec, value: Spec, validate_shape: bool = True) -> Spec:
    require(
        not validate_shape or dims.compatible(variable.dims, value.dims),
        f"a value of shape {dims.show(value.dims)} does not fit a variable of shape {dims.show(variable.dims)}",
    )
    return Spec(value.dtype, dims.merge(variable.dims, value.dims) if validate_shape else value.dims)


ASSIGN = _write(
    "Assign", overwrite, _assign_shape, "{0} ← {1}", Write.OVERWRITE, {"ref": ANY, "value": ANY}, may_be_unset=True
)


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
    result = build_write(ASSIGN, ref, value, name=name, validate_shape=validate_shape is None or bool(validate_shape))
    declared = result.variable.outputs[0].dims
    if declared is not None and result.dims != declared and not result.op.attrs["validate_shape"]:
        result.graph.variables_keep_shape = False
        result.graph.revision += 1
    return result


def increase(old: Array, delta: Array, out: Array | None = None) -> Array:
    require(old.shape == delta.shape)
    return np.add(old, delta, out)


def decrease(old: Array, delta: Array, out: Array | None = None) -> Array:
    require(old.shape == delta.shape)
    return np.subtract(old, delta, out)


_DELTA = {"ref": NUMBER, "value": NUMBER}
ASSIGN_ADD = _write("AssignAdd", increase, _assign_shape, "{0} ← {0} + {1}", Write.ADD, _DELTA)
ASSIGN_SUB = _write("AssignSub", decrease, _assign_shape, "{0} ← {0} − {1}", Write.ADD, _DELTA)


def assign_add(ref: TensorLike, value: TensorLike, use_locking: bool | None = None, name: str | None = None) -> Tensor:
    return build_write(ASSIGN_ADD, ref, value, name=name)


def assign_sub(ref: TensorLike, value: TensorLike, use_locking: bool | None = None, name: str | None = None) -> Tensor:
    return build_write(ASSIGN_SUB, ref, value, name=name)


def check_rows(table: Array, indices: Array, rows: Array) -> None:
    require(table.ndim and rows.shape in (indices.shape + table.shape[1:], ()))
    check_indices(indices, len(table))


def changing_rows(how: np.ufunc | None, table: Array, indices: Array, rows: Array) -> Callable[[], None]:
    """One call into NumPy that changes some rows of `table` in place."""
    if how is None:
        return partial(operator.setitem, table, indices, rows)
    shape = indices.shape + table.shape[1:]
    return adding_rows(table, indices, rows if rows.shape == shape else np.broadcast_to(rows, shape), how)


def _scatter(how: np.ufunc | None, old: Array, indices: Array, rows: Array, out: Array | None) -> Array:
    check_rows(old, indices, rows)
    table = old if old.flags.c_contiguous and old is out else old.copy()
    changing_rows(how, table, indices, rows)()
    return table


def replace_rows(old: Array, indices: Array, rows: Array, out: Array | None = None) -> Array:
    return _scatter(None, old, indices, rows, out)


def increase_rows(old: Array, indices: Array, rows: Array, out: Array | None = None) -> Array:
    return _scatter(np.add, old, indices, rows, out)


def decrease_rows(old: Array, indices: Array, rows: Array, out: Array | None = None) -> Array:
    return _scatter(np.subtract, old, indices, rows, out)


def _scatter_shape(variable: Spec, indices: Spec, rows: Spec) -> Spec:
    if variable.dims is not None and indices.dims is not None and rows.dims != ():
        dims.merge(rows.dims, indices.dims + variable.dims[1:])
    return Spec(variable.dtype, variable.dims)


_ROWS = {"ref": NUMBER, "indices": INDEX, "updates": NUMBER}
_ANY_ROWS = _ROWS | {"ref": ANY, "updates": ANY}
SCATTER_UPDATE = _write("ScatterUpdate", replace_rows, _scatter_shape, "{0}[{1}] ← {2}", Write.OVERWRITE, _ANY_ROWS)
SCATTER_ADD = _write("ScatterAdd", increase_rows, _scatter_shape, "{0}[{1}] ← {0}[{1}] + {2}", Write.ADD, _ROWS)
SCATTER_SUB = _write("ScatterSub", decrease_rows, _scatter_shape, "{0}[{1}] ← {0}[{1}] − {2}", Write.ADD, _ROWS)
ROW_WRITES = {SCATTER_UPDATE: None, SCATTER_ADD: np.add, SCATTER_SUB: np.subtract}


def scatter_update(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = True, name: str | None = None
) -> Tensor:
    return build_write(SCATTER_UPDATE, ref, indices, updates, name=name)


def scatter_add(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return build_write(SCATTER_ADD, ref, indices, updates, name=name)


def scatter_sub(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return build_write(SCATTER_SUB, ref, indices, updates, name=name)


def replace_slice(old: Array, begin: Array, end: Array, strides: Array, value: Array, **masks: int) -> Array:
    whole, index = np.array(old), decoded_index(begin, end, strides, masks)
    require(whole[index].shape == value.shape)
    whole[index] = value
    return whole


def _slice_assign_shape(variable: Spec, begin: Spec, end: Spec, strides: Spec, value: Spec, **masks: int) -> Spec:
    return Spec(variable.dtype, variable.dims)


_SLICE = {"ref": ANY, "begin": INDEX, "end": INDEX, "strides": INDEX, "value": ANY}
SLICE_ASSIGN = _write(
    "StridedSliceAssign", replace_slice, _slice_assign_shape, "{0}[{1}:{2}] ← {4}", Write.OVERWRITE, _SLICE
)


def assign_slice(variable: TensorLike, part: Operation, value: TensorLike, name: str | None = None) -> Tensor:
    """What `v[i].assign(value)` builds, where `part` is the op of v[i]. It gives the whole new value."""
    name = name or f"{part.name}/_assign"
    return build_write(SLICE_ASSIGN, variable, *part.inputs[1:], value, name=name, **part.attrs)


def has_value(variable: Array | Cell) -> np.bool_:
    return np.bool_(not isinstance(variable, Cell) or variable.value is not None)


def _flag(variable: Spec) -> Spec:
    return Spec(dtypes.bool, ())


IS_INITIALIZED = OpDef(
    "IsVariableInitialized",
    has_value,
    _flag,
    not_differentiable,
    {"ref": ANY},
    "is_initialized({0})",
    stateful=True,
    may_be_unset=True,
)


def is_variable_initialized(variable: TensorLike) -> Tensor:
    return build(IS_INITIALIZED, reference(variable))
