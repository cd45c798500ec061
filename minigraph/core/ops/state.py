"""The ops that hold and change a variable's value. The value lives in a session, in a Cell.

The kernel of a write changes nothing: it takes the old value and gives the new one. A run stores its new values last.
"""

import threading
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from ..graph import dims
from ..graph.build import build
from ..graph.collections import GraphKeys
from ..graph.dims import Dims
from ..graph.dtypes import ANY, NUMBER, DType
from ..graph.errors import FailedPreconditionError
from ..graph.graph import Operation, Tensor
from ..graph.opdef import Array, OpDef, Spec, not_differentiable
from ..graph.operators import TensorLike
from ..graph.resource import Resource, ResourceDef
from .basic import declared
from .rules import require


class Cell(Resource):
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

    def copy(self) -> "Cell":
        with self.lock:
            if isinstance(self.value, np.ndarray):
                self.value.flags.writeable = False  # the two share it, so neither may change it in place
            return Cell(self.op, self.value)


def storage(state: Cell) -> Cell:
    return state


VARIABLE = ResourceDef("VariableV2", storage, declared, not_differentiable, inputs={}, resource=Cell)


def new_storage(dtype: DType, shape: Dims, name: str | None = None) -> Tensor:
    tensor = build(VARIABLE, name=name, shape=shape, dtype=dtype)
    tensor.variable, tensor.holds_cell = tensor.op, True
    return tensor


class Write(Enum):
    OVERWRITE = "overwrite"
    ADD = "add"  # it builds on the value that it finds


@dataclass(eq=False, kw_only=True)
class VariableOpDef(OpDef):
    """A type of op whose first input is a variable."""

    write: Write | None  # if its result is the variable's new value
    needs_value: bool = True  # or else the variable may have none, and may come as its Cell
    gradient: Any = not_differentiable
    stateful: bool = True


def reference(variable: TensorLike) -> Tensor:
    tensor = getattr(variable, "graph_element", variable)
    if not (isinstance(tensor, Tensor) and tensor.is_assignable):
        raise TypeError(
            f"Only a tf.Variable can be changed, and {variable!r} is not one. "
            "Note that `v = v + 1` and `v += 1` give a plain tensor; v.assign_add(1) changes the variable."
        )
    return tensor


def build_write(definition: VariableOpDef, ref: TensorLike, *inputs: TensorLike, **attrs: Any) -> Tensor:
    ref = reference(ref)
    result = build(definition, ref, *inputs, **attrs)
    result.variable, result.op.writes = ref.variable, {ref.variable: definition.write}
    return result


def _new_value(variable: Spec, value: Spec, validate_shape: bool = True) -> Spec:
    require(
        not validate_shape or dims.compatible(variable.dims, value.dims),
        f"a value of shape {dims.show(value.dims)} does not fit a variable of shape {dims.show(variable.dims)}",
    )
    return Spec(value.dtype, dims.merge(variable.dims, value.dims) if validate_shape else value.dims)


def overwrite(old: Array | Cell, value: Array, validate_shape: bool = True) -> Array:
    """A variable gets a copy, so that it shares no memory with a feed, a constant or another variable."""
    require(not validate_shape or dims.compatible(value.shape, old.shape))
    return np.array(value, order="C")


def increase(old: Array, delta: Array) -> Array:
    require(old.shape == delta.shape)
    return old + delta


def decrease(old: Array, delta: Array) -> Array:
    require(old.shape == delta.shape)
    return old - delta


_ANY, _NUMBERS = {"ref": ANY, "value": ANY}, {"ref": NUMBER, "value": NUMBER}
ASSIGN = VariableOpDef(
    "Assign", overwrite, _new_value, inputs=_ANY, formula="{0} ← {1}", write=Write.OVERWRITE, needs_value=False
)
ASSIGN_ADD = VariableOpDef(
    "AssignAdd", increase, _new_value, inputs=_NUMBERS, formula="{0} ← {0} + {1}", write=Write.ADD
)
ASSIGN_SUB = VariableOpDef(
    "AssignSub", decrease, _new_value, inputs=_NUMBERS, formula="{0} ← {0} − {1}", write=Write.ADD
)


def assign(ref: TensorLike, value: TensorLike, validate_shape: bool = True, name: str | None = None) -> Tensor:
    """An op that sets a variable and gives its new value. Like any op, it does nothing until it is run."""
    return build_write(ASSIGN, ref, value, name=name, validate_shape=bool(validate_shape))


def assign_add(ref: TensorLike, value: TensorLike, use_locking: bool | None = None, name: str | None = None) -> Tensor:
    return build_write(ASSIGN_ADD, ref, value, name=name)


def assign_sub(ref: TensorLike, value: TensorLike, use_locking: bool | None = None, name: str | None = None) -> Tensor:
    return build_write(ASSIGN_SUB, ref, value, name=name)


def _uninitialised(variable: Operation) -> str:
    graph, tensor = variable.graph, variable.outputs[0]
    local = any(other.op is variable for other in graph.get_collection(GraphKeys.LOCAL_VARIABLES))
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
