"""What every cell has: a scope, variables that are made on its first call and shared by later ones, and a state."""

import re
from typing import Any, NamedTuple

from minigraph.core.graph import nest
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.dims import as_dims
from minigraph.core.graph.dtypes import DType
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import get_default_graph, name_scope
from minigraph.ops.array.creation import zeros
from minigraph.ops.helpers.composing import sizes_of
from minigraph.variables.sharing import VariableScope, get_variable, variable_scope
from minigraph.variables.variable import Variable


class LSTMStateTuple(NamedTuple):
    c: Any  # the memory
    h: Any  # the output

    @property
    def dtype(self) -> DType:
        dtype: DType = self.c.dtype
        return dtype


class RNNCell:
    """To write your own, define `state_size`, `output_size` and `call(inputs, state)`, which gives (output, state).

    Make its variables in `build` with `add_variable`, or in `call` with tf.get_variable.
    """

    # These are on the class, since many subclasses never call __init__.
    trainable, built = True, False
    dtype: Any = None
    _reuse: Any = None
    _name: str | None = None
    _scope: VariableScope | None = None
    _variables: tuple[Variable, ...] = ()

    def __init__(self, trainable: bool = True, name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        self._reuse = kwargs.pop("_reuse", None)
        if kwargs:
            raise TypeError(f"{type(self).__name__} has no argument {next(iter(kwargs))!r}.")
        self.trainable, self._name, self.dtype = trainable, name, dtype

    @property
    def state_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define state_size.")

    @property
    def output_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define output_size.")

    @property
    def name(self) -> str:
        words = re.sub(r"(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z])(?=[A-Z])", "_", type(self).__name__).lower()
        return self._name or ("private" + words if words[0] == "_" else words)

    def build(self, inputs_shape: Any) -> None:
        """Called once, before the first `call`."""

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        raise NotImplementedError(f"{type(self).__name__} must define call(self, inputs, state).")

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        is_first = self._scope is None
        if self._scope is None:
            with variable_scope(
                scope or (self.name if self._reuse else None), self.name, auxiliary_name_scope=False
            ) as own:
                self._scope = own
        graph = get_default_graph()
        first_new = len(graph.ops)
        with variable_scope(self._scope, reuse=self._reuse if is_first else True):
            if not self.built:
                leaves = nest.flatten(inputs)
                self.dtype = self.dtype or getattr(leaves[0], "dtype", None)
                self.build(nest.pack(inputs, [getattr(leaf, "shape", None) for leaf in leaves]))
                self.built = True
            result = self.call(inputs, state)
        if is_first:
            new = [v for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES) if v.op.id >= first_new]
            self._variables = tuple(dict.fromkeys([*self._variables, *new]))
        return result

    def add_variable(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
    ) -> Variable:
        trainable = self.trainable and trainable is not False
        variable = get_variable(
            name, shape, dtype or self.dtype, initializer, regularizer, trainable, constraint=constraint
        )
        self._variables += (variable,)
        return variable

    add_weight = add_variable

    @property
    def variables(self) -> list[Variable]:
        return list(self._variables)

    @property
    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.trainable]

    weights, trainable_weights = variables, trainable_variables

    def zero_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        """Zeros, nested as `state_size` is."""

        def of_size(size: Any) -> Tensor:
            return zeros([getattr(batch_size, "static_size", batch_size), *(as_dims(size) or ())], dtype)

        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return nest.pack(self.state_size, map(of_size, nest.flatten(self.state_size)))

    def get_initial_state(self, inputs: Any = None, batch_size: TensorLike = None, dtype: Any = None) -> Any:
        return self.zero_state(sizes_of(inputs)[0] if batch_size is None else batch_size, dtype or inputs.dtype)


def check_cell(cell: Any) -> None:
    if not (callable(cell) and all(hasattr(cell, name) for name in ("output_size", "state_size"))) or isinstance(
        cell, type
    ):
        raise TypeError(f"Expected an RNN cell, such as tf.nn.rnn_cell.GRUCell(64), but got {cell!r}.")
