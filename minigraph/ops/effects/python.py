"""Ops that call Python during a run: your own function, a print, a check."""

import copy
import sys
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from minigraph.core.graph import dtypes, hooks
from minigraph.core.graph.arrays import to_strings
from minigraph.core.graph.build import build, build_op
from minigraph.core.graph.dtypes import ANY, FLOAT, MIXED, DType
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable, same_as_input
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.resource import Resource, ResourceDef
from minigraph.core.ops.rules import Gradients, pass_through, require
from minigraph.core.run.transfers import export
from minigraph.ops.helpers.traits import FRESH, Traits
from minigraph.ops.helpers.user_ops import is_users


def call_python(*inputs: Array, func: Callable[..., Any], Tout: tuple[DType, ...]) -> list[Array]:
    """The function gets copies and its results are copied, so it may keep or change any of them."""
    returned = func(*map(export, inputs))
    if not Tout:
        return []
    results = [np.array(value) for value in (returned if isinstance(returned, list | tuple) else [returned])]
    got = [dtypes.as_dtype(result.dtype) for result in results]
    require(got == list(Tout), f"the function returned {got}, but Tout is {list(Tout)}. Convert with astype")
    return [to_strings(result) if dtype is dtypes.string else result for result, dtype in zip(results, Tout)]


def _declared(*inputs: Spec, func: Any, Tout: tuple[DType, ...]) -> list[Spec]:
    return [Spec(dtype, None) for dtype in Tout]


PY_FUNC = OpDef("PyFunc", call_python, _declared, not_differentiable, {"*input": MIXED}, traits=FRESH, stateful=True)


def py_func(
    func: Callable[..., Any], inp: Sequence[TensorLike], Tout: Any, stateful: bool = True, name: str | None = None
) -> Any:
    """An op that calls `func` on NumPy arrays. No gradient passes through it, and its shapes are unknown."""
    listed = isinstance(Tout, list | tuple)
    op = build_op(PY_FUNC, inp, name, {"func": func, "Tout": tuple(map(dtypes.as_dtype, Tout if listed else [Tout]))})
    return (list(op.outputs) or op) if listed else op.outputs[0]


class Printer(Resource):
    def __init__(self, op: Operation) -> None:
        self.attrs, self.calls = op.attrs, count()

    def copy(self) -> "Printer":
        """A trace prints nothing."""
        silent = copy.copy(self)
        silent.attrs, silent.calls = self.attrs | {"first_n": 0}, count()
        return silent

    def __call__(self, data: Sequence[Array]) -> None:
        if not 0 <= self.attrs["first_n"] <= next(self.calls):
            print(self.attrs["message"] + "".join(map(self._shown, data)), file=sys.stderr)

    def _shown(self, array: Array) -> str:
        limit = self.attrs["summarize"] if self.attrs["summarize"] >= 0 else array.size
        items = [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in array.flat[:limit]]
        return f"[{' '.join(items)}{'...' if array.size > limit else ''}]"


def printed(x: Array, *data: Array, state: Printer) -> Array:
    state(data)
    return x


PRINT = ResourceDef(
    "Print",
    printed,
    same_as_input,
    pass_through,
    {"input": ANY, "*data": MIXED},
    "{0}",
    traits=Traits(takes_sparse=True),
    resource=Printer,
)


def Print(
    input_: TensorLike,
    data: Sequence[TensorLike],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`input_` unchanged. Whenever it runs, it writes `message` and the start of each of `data` to stderr."""
    limits = {"first_n": -1 if first_n is None else first_n, "summarize": 3 if summarize is None else summarize}
    return build(PRINT, input_, *data, name=name, message=message or "", **limits)


def checked(x: Array, message: str) -> Array:
    if not np.isfinite(x).all():
        raise ValueError(f"{message} : Tensor had {'NaN' if np.isnan(x).any() else 'Inf'} values")
    return x


def check_numerics_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [check_numerics(grad, f"in the gradient: {op.attrs['message']}")]


CHECK_NUMERICS = OpDef(
    "CheckNumerics", checked, same_as_input, check_numerics_gradient, {"tensor": FLOAT}, "{0}", stateful=True
)


def check_numerics(tensor: TensorLike, message: str, name: str | None = None) -> Tensor:
    """`tensor` unchanged, but the run fails if it holds a nan or an inf."""
    return build(CHECK_NUMERICS, tensor, name=name, message=message)


hooks.runs_users_code = lambda op: op.definition is PY_FUNC or is_users(op.definition)
