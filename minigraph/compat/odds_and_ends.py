"""Small functions that old scripts call in passing."""

from typing import Any

from minigraph.graph.operand import Operand
from minigraph.graph.scopes import GraphKeys, get_collection
from minigraph.graph.tensor import Operation
from minigraph.ops.basic import no_op


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """Always False."""
    return False


def is_built_with_cuda() -> bool:
    """Always False."""
    return False


def gpu_device_name() -> str:
    """Empty, which means that there is no GPU."""
    return ""


def is_tensor(x: Any) -> bool:
    """Is this a tensor or a variable?"""
    return isinstance(x, Operand)


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An op that does nothing, as there are no lookup tables to fill."""
    return no_op(name)


def model_variables(scope: str | None = None) -> list[Any]:
    """The variables that tf.contrib.layers made."""
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Any]:
    """The variables that an ExponentialMovingAverage follows."""
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)
