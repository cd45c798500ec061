"""tf.case: a chain of conds."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from minigraph.control_flow.cond import cond
from minigraph.core.graph import dtypes
from minigraph.core.graph.scopes import control_dependencies, name_scope
from minigraph.core.ops.rules import require
from minigraph.ops.array.basic import cast
from minigraph.ops.array.joining import stack
from minigraph.ops.effects.assertions import Assert
from minigraph.ops.math.reductions import reduce_sum


def case(
    pred_fn_pairs: Any,
    default: Callable[[], Any] | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """The function of the first true predicate, or else `default`. With `exclusive`, two true ones are an error."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    if isinstance(pred_fn_pairs, dict) and not isinstance(pred_fn_pairs, OrderedDict):
        pairs.sort(key=lambda pair: pair[0].name)  # as TensorFlow does, which is older than ordered dicts
    require(pairs or default, "tf.case needs a (predicate, function) pair or a default.")
    with name_scope(name, "case", [pred for pred, _ in pairs]):
        checks = []
        if pairs and (exclusive or default is None):
            preds = stack([pred for pred, _ in pairs])
            held = reduce_sum(cast(preds, dtypes.int32))
            checks += [Assert(held <= 1, ["more than one predicate is true:", preds], -1)] if exclusive else []
            checks += [] if default else [Assert(held >= 1, ["no predicate is true, and there is no default"])]
        otherwise = default or pairs.pop()[1]
        for pred, function in reversed(pairs):
            otherwise = partial(cond, pred, function, otherwise, strict)
        with control_dependencies(checks):
            return otherwise()
