"""The default graph's collections, and the variables in them."""

from collections.abc import Iterable
from typing import Any

from minigraph.core.graph import dtypes
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.scopes import get_default_graph, name_scope
from minigraph.core.ops.basic import constant, no_op
from minigraph.core.variable import variables_initializer
from minigraph.ops.array.joining import stack
from minigraph.ops.effects.writes import is_variable_initialized
from minigraph.ops.indexing.gathering import gather
from minigraph.ops.math.logic import where
from minigraph.variables.variable import Variable


def add_to_collection(name: Any, value: Any) -> None:
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: str | Iterable[Any], value: Any) -> None:
    for name in [names] if isinstance(names, str) else dict.fromkeys(names):
        add_to_collection(name, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    return get_default_graph().get_collection_ref(key)


def global_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def local_variables_initializer() -> Operation:
    return variables_initializer(local_variables())


def report_uninitialized_variables(
    var_list: Iterable[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """The names of the variables that have no value yet."""
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    with name_scope(name, values=variables):
        names = constant([variable.op.name for variable in variables], dtypes.string)
        if not variables:
            return names
        return gather(names, where(~stack([is_variable_initialized(variable) for variable in variables]))[:, 0])


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An op that does nothing, as there are no lookup tables to fill."""
    return no_op(name)


def model_variables(scope: str | None = None) -> list[Any]:
    """The variables that tf.contrib.layers made."""
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Any]:
    """The variables that an ExponentialMovingAverage follows."""
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)
