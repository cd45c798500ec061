"""Ops that stop a run when a condition is false. One checks only if it is fetched, or is a control dependency."""

from collections.abc import Callable, Iterable
from typing import Any

from minigraph.core.graph.build import build_op, convert_to_tensor
from minigraph.core.graph.dtypes import BOOL, MIXED
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array, OpDef, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import Binary, require
from minigraph.ops.helpers.composing import like
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.math import logic
from minigraph.ops.math.reductions import reduce_all


def _shown(value: Array, most: int) -> str:
    items = value.ravel()[: None if most < 0 else most]
    words = [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items]
    return f"[{' '.join(words)}{'...' * (len(items) < value.size)}]"


def insist(condition: Array, *data: Array, summarize: int) -> list[Array]:
    require(condition.ndim == 0, "the condition must be one Boolean. Use tf.reduce_all")
    if not condition:
        raise ValueError("assertion failed: " + " ".join(_shown(value, summarize) for value in data))
    return []


ASSERT = OpDef(
    "Assert",
    insist,
    lambda *inputs, summarize: [],
    not_differentiable,
    {"condition": BOOL, "*data": MIXED},
    stateful=True,
)


def Assert(
    condition: TensorLike, data: Iterable[TensorLike], summarize: int | None = None, name: str | None = None
) -> Operation:
    """An op that fails if `condition` is false, and shows the first `summarize` elements of each tensor in `data`."""
    with name_scope(name, "Assert", [condition]):
        inputs = [condition, *(convert_to_tensor(value) for value in data)]
        return build_op(ASSERT, inputs, None, {"summarize": 3 if summarize is None else summarize})


def _asserting(compare: Binary, default_name: str) -> Callable[..., Operation]:
    claim = compare.definition.formula.format("x", "y")

    def function(
        x: TensorLike,
        y: TensorLike,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Operation:
        with name_scope(name, default_name, [x, y]):
            x = convert_to_tensor(x, name="x")
            y = like(x, y, "y")
            data = [f"{claim} did not hold for every element:", "x =", x, "y =", y] if data is None else data
            with counted_as("assert_comparison"):
                return Assert(reduce_all(compare(x, y)), [*([message] if message else []), *data], summarize)

    function.__doc__ = f"An op that fails unless {claim} for every element."
    return function


assert_equal = _asserting(logic.equal, "assert_equal")
assert_none_equal = _asserting(logic.not_equal, "assert_none_equal")
assert_less = _asserting(logic.less, "assert_less")
assert_less_equal = _asserting(logic.less_equal, "assert_less_equal")
assert_greater = _asserting(logic.greater, "assert_greater")
assert_greater_equal = _asserting(logic.greater_equal, "assert_greater_equal")
