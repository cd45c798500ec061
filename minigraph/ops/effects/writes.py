"""The writes that the core does without: to some rows or a slice of a variable, or of another shape."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build
from minigraph.core.graph.dtypes import ANY, INDEX, NUMBER
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops import state
from minigraph.core.ops.rules import require
from minigraph.core.ops.state import Cell, VariableOpDef, Write, build_write, reference
from minigraph.ops.array.slicing import decoded_index
from minigraph.ops.helpers.traits import FRESH, IN_PLACE, Traits
from minigraph.ops.indexing.gathering import add_rows, adding_rows, check_indices


@dataclass
class Changes:
    """What a graph's writes may do that faster plans must allow for."""

    of_shape: bool = False  # some variable may take another shape
    of_rows: frozenset[Operation] = frozenset()  # the variables that some op scatters to


def _write(
    type: str, kernel: Any, infer: Any, formula: str, write: Write, inputs: Any, traits: Traits
) -> VariableOpDef:
    return VariableOpDef(type, kernel, infer, inputs=inputs, formula=formula, write=write, traits=traits)


def _scatter_to(definition: VariableOpDef, ref: TensorLike, *inputs: TensorLike, name: str | None) -> Tensor:
    result = build_write(definition, ref, *inputs, name=name)
    changes = result.graph.extra(Changes)
    if result.variable not in changes.of_rows:
        changes.of_rows |= {result.variable}
        result.graph.revision += 1
    return result


def assign(
    ref: TensorLike,
    value: TensorLike,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """An op that sets a variable and gives its new value. Like any op, it does nothing until it is run."""
    if isinstance(ref, Tensor) and "assign" in vars(ref):  # a slice of a variable
        result: Tensor = vars(ref)["assign"](value, name)
        return result
    result = state.assign(ref, value, validate_shape is None or validate_shape, name)
    declared = result.variable.outputs[0].dims
    if declared is not None and result.dims != declared and not result.op.attrs["validate_shape"]:
        result.graph.extra(Changes).of_shape = True
        result.graph.revision += 1
    return result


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
    if how and rows.ndim:
        add_rows(table, indices, rows, how)
    else:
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
SCATTER_UPDATE = _write(
    "ScatterUpdate", replace_rows, _scatter_shape, "{0}[{1}] ← {2}", Write.OVERWRITE, _ANY_ROWS, IN_PLACE
)
SCATTER_ADD = _write(
    "ScatterAdd", increase_rows, _scatter_shape, "{0}[{1}] ← {0}[{1}] + {2}", Write.ADD, _ROWS, IN_PLACE
)
SCATTER_SUB = _write(
    "ScatterSub", decrease_rows, _scatter_shape, "{0}[{1}] ← {0}[{1}] − {2}", Write.ADD, _ROWS, IN_PLACE
)
ROW_WRITES: dict[OpDef, np.ufunc | None] = {SCATTER_UPDATE: None, SCATTER_ADD: np.add, SCATTER_SUB: np.subtract}


def scatter_update(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = True, name: str | None = None
) -> Tensor:
    return _scatter_to(SCATTER_UPDATE, ref, indices, updates, name=name)


def scatter_add(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return _scatter_to(SCATTER_ADD, ref, indices, updates, name=name)


def scatter_sub(
    ref: TensorLike, indices: TensorLike, updates: TensorLike, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return _scatter_to(SCATTER_SUB, ref, indices, updates, name=name)


def replace_slice(old: Array, begin: Array, end: Array, strides: Array, value: Array, **masks: int) -> Array:
    whole, index = np.array(old), decoded_index(begin, end, strides, masks)
    require(whole[index].shape == value.shape)
    whole[index] = value
    return whole


def _slice_assign_shape(variable: Spec, begin: Spec, end: Spec, strides: Spec, value: Spec, **masks: int) -> Spec:
    return Spec(variable.dtype, variable.dims)


_SLICE = {"ref": ANY, "begin": INDEX, "end": INDEX, "strides": INDEX, "value": ANY}
SLICE_ASSIGN = _write(
    "StridedSliceAssign", replace_slice, _slice_assign_shape, "{0}[{1}:{2}] ← {4}", Write.OVERWRITE, _SLICE, FRESH
)


def assign_slice(variable: TensorLike, part: Operation, value: TensorLike, name: str | None = None) -> Tensor:
    """What `v[i].assign(value)` builds, where `part` is the op of v[i]. It gives the whole new value."""
    name = name or f"{part.name}/_assign"
    return build_write(SLICE_ASSIGN, variable, *part.inputs[1:], value, name=name, **part.attrs)


def has_value(variable: Array | Cell) -> np.bool_:
    return np.bool_(not isinstance(variable, Cell) or variable.value is not None)


def _flag(variable: Spec) -> Spec:
    return Spec(dtypes.bool, ())


IS_INITIALIZED = VariableOpDef(
    "IsVariableInitialized",
    has_value,
    _flag,
    inputs={"ref": ANY},
    formula="is_initialized({0})",
    write=None,
    needs_value=False,
)


def is_variable_initialized(variable: TensorLike) -> Tensor:
    return build(IS_INITIALIZED, reference(variable))
