"""Moving averages, each kept in a variable of its own."""

from collections.abc import Iterable
from typing import Any

from minigraph.core.graph import dtypes
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import control_dependencies, name_scope
from minigraph.core.ops.basic import group
from minigraph.core.ops.state import assign_sub
from minigraph.ops.array.basic import cast
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.math.arithmetic import minimum
from minigraph.variables.collections import add_to_collection, get_collection, global_variables, trainable_variables
from minigraph.variables.initializers import zeros_initializer
from minigraph.variables.sharing import get_variable, variable_scope
from minigraph.variables.variable import Variable


def assign_moving_average(
    variable: Variable, value: TensorLike, decay: TensorLike, zero_debias: bool = True, name: str | None = None
) -> Tensor:
    """What hand-written batch normalization imports, from tensorflow.python.training.moving_averages."""
    return (_assign_unbiased if zero_debias else move_towards)(variable, value, decay, name)


def move_towards(average: Variable, value: TensorLike, decay: TensorLike, name: str | None = None) -> Tensor:
    """Move `average` by 1 − decay of the way to `value`."""
    with name_scope(name, "AssignMovingAvg") as scope:
        share = cast(convert_to_tensor(1.0 - decay, name="decay"), average.dtype)
        return assign_sub(average, (average - value) * share, name=scope)


def _assign_unbiased(average: Variable, value: TensorLike, decay: TensorLike, name: str | None = None) -> Tensor:
    """An average that starts at zero is too small by the factor 1 − decay ^ steps, so divide by that."""
    with variable_scope(average.op.name):
        biased = get_variable("biased", average.shape, average.dtype, zeros_initializer, trainable=False)
        steps = get_variable("local_step", [], average.dtype, zeros_initializer, trainable=False)
    shortfall = 1.0 - cast(decay, average.dtype) ** steps.assign_add(1.0)
    result: Tensor = average.assign(move_towards(biased, value, decay) / shortfall, name=name)
    return result


class ExponentialMovingAverage:
    """Keeps a shadow of each value that it is applied to: shadow = decay · shadow + (1 − decay) · value."""

    def __init__(
        self,
        decay: TensorLike,
        num_updates: TensorLike = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self._decay, self._num_updates, self._zero_debias, self.name = decay, num_updates, zero_debias, name
        self._averages: dict[Any, Variable] = {}

    def apply(self, var_list: Iterable[TensorLike] | None = None) -> Operation:
        """An op that updates the shadows. A variable's shadow starts at its initial value, and a tensor's at zero."""
        values = trainable_variables() if var_list is None else list(var_list)
        for value in values:
            if not value.dtype.is_floating:
                raise TypeError(f"Only floats can be averaged, but '{value.name}' is {value.dtype.name}.")
            if value not in self._averages:
                self._averages[value] = self._new_shadow(value)
        with name_scope(self.name) as scope:
            decay = convert_to_tensor(self._decay, name="decay")
            if self._num_updates is not None:  # forget faster at the start
                count = cast(self._num_updates, dtypes.float32, "num_updates")
                decay = minimum(decay, (1.0 + count) / (10.0 + count))
            updates = []
            for value in values:
                unbias = self._zero_debias and not isinstance(value, Variable)
                updates.append((_assign_unbiased if unbias else move_towards)(self._averages[value], value, decay))
            return group(updates, name=scope)

    def _new_shadow(self, value: Any) -> Variable:
        name = f"{value.op.name}/{self.name}"
        with control_dependencies(None), variable_scope(None, name) as scope:
            name, graph = scope.name, value.graph
        with control_dependencies(None), graph.name_scope(None):
            if not isinstance(value, Variable):
                return Variable(lambda: zeros_initializer()(value.shape, value.dtype), False, name=name + "/")
            add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, value)
            with counted_as("shadow_variable"):
                return Variable(value.initialized_value(), False, name=name + "/")

    def average(self, var: Any) -> Variable | None:
        """The shadow of a variable or tensor, if it has one."""
        return self._averages.get(var)

    def average_name(self, var: Any) -> str:
        """The name that the shadow has, or would have."""
        return self._averages[var].op.name if var in self._averages else f"{var.op.name}/{self.name}"

    def variables_to_restore(self, moving_avg_variables: Iterable[Variable] | None = None) -> dict[str, Variable]:
        """The var_list for a Saver that loads each saved shadow into the variable itself."""
        if moving_avg_variables is None:
            moving_avg_variables = trainable_variables() + get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES)
        averaged = {self.average_name(variable): variable for variable in moving_avg_variables}
        loaded = set(averaged.values())
        return {variable.op.name: variable for variable in global_variables() if variable not in loaded} | averaged
