"""The standard cells. Their variables have TensorFlow's names and layout, so that its checkpoints load."""

from typing import Any

from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Tensor
from minigraph.core.ops.basic import identity
from minigraph.ops.array.joining import concat, split
from minigraph.ops.math.clipping import clip_by_value
from minigraph.ops.math.functions import sigmoid, tanh
from minigraph.ops.math.matmul import matmul
from minigraph.ops.nn.activations import bias_add, elu, relu, selu, softplus, softsign
from minigraph.rnn.base import LSTMStateTuple, RNNCell
from minigraph.variables.initializers import ones_initializer, zeros_initializer
from minigraph.variables.variable import Variable

_BY_NAME: dict[str, Any] = {"tanh": tanh, "relu": relu, "sigmoid": sigmoid, "linear": identity}
_BY_NAME |= {"elu": elu, "selu": selu, "softplus": softplus, "softsign": softsign}


class _Recurrent(RNNCell):
    def __init__(
        self, num_units: int, activation: Any, reuse: Any, name: str | None, dtype: Any, **kwargs: Any
    ) -> None:
        super().__init__(name=name, dtype=dtype, _reuse=reuse, **kwargs)
        self._num_units = int(num_units)
        if not (activation is None or callable(activation) or activation in _BY_NAME):
            raise ValueError(f"activation must be a function or one of {sorted(_BY_NAME)}, not {activation!r}.")
        self._activation = activation if callable(activation) else _BY_NAME[activation or "tanh"]

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units

    def _layer(
        self, scope: str, inputs_shape: Any, count: int, kernel_start: Any = None, bias_start: Any = None
    ) -> tuple[Variable, Variable]:
        """A kernel and a bias that take the input and the last output, side by side, to `count` sets of units."""
        sizes = getattr(inputs_shape, "static_sizes", inputs_shape)
        if sizes is None or len(sizes) != 2 or not isinstance(sizes[1], int):
            raise ValueError(f"A cell's input must be (batch, features), with features known, not {inputs_shape}.")
        width = count * self._num_units
        kernel = self.add_variable(f"{scope}kernel", [sizes[1] + self.output_size, width], initializer=kernel_start)
        return kernel, self.add_variable(f"{scope}bias", [width], initializer=bias_start or zeros_initializer())


def _affine(x: Tensor, h: Tensor, kernel: Variable, bias: Variable) -> Tensor:
    return bias_add(matmul(concat([x, h], 1, "x_and_h"), kernel), bias, name="z")


class BasicRNNCell(_Recurrent):
    """h = tanh([x, h] · kernel + bias)"""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)

    def build(self, inputs_shape: Any) -> None:
        self._kernel, self._bias = self._layer("", inputs_shape, 1)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        h = self._activation(_affine(inputs, state, self._kernel, self._bias))
        return h, h


class GRUCell(_Recurrent):
    """Cho et al. (2014). An update gate chooses between the old state and a candidate for the new one."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._starts = kernel_initializer, bias_initializer

    def build(self, inputs_shape: Any) -> None:
        kernel, bias = self._starts
        self._gates = self._layer("gates/", inputs_shape, 2, kernel, bias or ones_initializer())  # at first, remember
        self._candidate = self._layer("candidate/", inputs_shape, 1, kernel, bias)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        reset, update = split(_affine(inputs, state, *self._gates), 2, 1)
        reset, update = sigmoid(reset, "reset_gate"), sigmoid(update, "update_gate")
        candidate = _named(self._activation, _affine(inputs, reset * state, *self._candidate), "candidate")
        h = update * state + (1 - update) * candidate
        return h, h


def _named(activation: Any, x: Tensor, name: str) -> Tensor:
    result: Tensor = activation(x, name=name) if activation in _BY_NAME.values() else activation(x)
    return result


class LSTMCell(_Recurrent):
    """Hochreiter and Schmidhuber (1997). Gates choose what the memory c forgets, takes in and gives out.

    Peepholes let the gates see the memory, and `num_proj` shrinks the output by one more matrix (Sak et al., 2014).
    """

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        if num_unit_shards or num_proj_shards:
            raise NotImplementedError("minigraph does not have partitioned variables. Leave out the shards.")
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._use_peepholes, self._initializer, self._num_proj = use_peepholes, initializer, num_proj
        self._cell_clip, self._proj_clip = cell_clip, proj_clip
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    def build(self, inputs_shape: Any) -> None:
        units, start = self._num_units, self._initializer
        self._kernel, self._bias = self._layer("", inputs_shape, 4, start)
        gates = "fio" if self._use_peepholes else ""
        self._peepholes = {gate: self.add_variable(f"w_{gate}_diag", [units], initializer=start) for gate in gates}
        if self._num_proj:
            self._projection = self.add_variable("projection/kernel", [units, self._num_proj], initializer=start)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        if self._state_is_tuple and not (isinstance(state, tuple | list) and len(state) == 2):
            raise TypeError(f"An LSTM's state is a pair (c, h), such as cell.zero_state gives, not {state!r}.")
        c, h = map(convert_to_tensor, state) if self._state_is_tuple else split(state, [self._num_units, -1], 1)

        def peeping(z: Tensor, gate: str, c: Tensor) -> Tensor:
            return z + self._peepholes[gate] * c if self._peepholes else z

        i, j, f, o = split(_affine(inputs, h, self._kernel, self._bias), 4, 1)
        input_gate = sigmoid(peeping(i, "i", c), "input_gate")
        forget_gate = sigmoid(peeping(f + self._forget_bias, "f", c), "forget_gate")
        c = _clipped(forget_gate * c + input_gate * _named(self._activation, j, "candidate"), self._cell_clip)
        h = sigmoid(peeping(o, "o", c), "output_gate") * self._activation(c)
        if self._num_proj:
            h = _clipped(matmul(h, self._projection), self._proj_clip)
        return h, LSTMStateTuple(c, h) if self._state_is_tuple else concat([c, h], 1)


def _clipped(x: Tensor, limit: float | None) -> Tensor:
    return x if limit is None else clip_by_value(x, -limit, limit)


class BasicLSTMCell(LSTMCell):
    """An LSTMCell with no options."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        settings: dict[str, Any] = {"activation": activation, "reuse": reuse, "name": name, "dtype": dtype}
        super().__init__(num_units, forget_bias=forget_bias, state_is_tuple=state_is_tuple, **settings, **kwargs)
