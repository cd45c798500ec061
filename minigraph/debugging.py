"""`tf.debugging`: assertions."""

# fmt: off
from minigraph.namespace import publish
from minigraph.ops.effects.assertions import (
    Assert, assert_equal, assert_greater, assert_greater_equal, assert_less, assert_less_equal, assert_none_equal,
)
from minigraph.ops.effects.python import check_numerics
from minigraph.ops.math.logic import is_finite, is_inf, is_nan

__all__ = [
    "Assert", "assert_equal", "assert_greater", "assert_greater_equal", "assert_less", "assert_less_equal",
    "assert_none_equal", "check_numerics", "is_finite", "is_inf", "is_nan",
]

publish(__name__)
