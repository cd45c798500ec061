"""Cells that are made of other cells."""

import hashlib
from collections.abc import Callable, Sequence
from operator import add
from typing import Any

from minigraph.core.graph import nest
from minigraph.core.graph.dims import as_dims
from minigraph.core.graph.graph import Operand, Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.rules import require
from minigraph.ops.array.basic import cast
from minigraph.ops.array.joining import concat, split
from minigraph.ops.math.functions import floor
from minigraph.ops.nn.composed import xw_plus_b
from minigraph.ops.random.drawing import dropout, random_uniform
from minigraph.rnn.base import LSTMStateTuple, RNNCell, check_cell
from minigraph.variables.initializers import zeros_initializer
from minigraph.variables.sharing import get_variable, variable_scope
from minigraph.variables.variable import Variable


class MultiRNNCell(RNNCell):
    """A stack of cells, in which each one's output is the next one's input."""

    def __init__(self, cells: Sequence[RNNCell], state_is_tuple: bool = True) -> None:
        super().__init__()
        if not isinstance(cells, list | tuple):
            raise TypeError(f"cells must be a list of cells, not {cells!r}.")
        require(cells, "A MultiRNNCell needs at least one cell.")
        for cell in cells:
            check_cell(cell)
        self._cells, self._state_is_tuple = list(cells), state_is_tuple
        is_flat = not any(isinstance(cell.state_size, tuple) for cell in cells)
        require(state_is_tuple or is_flat, "Some of the cells' states are tuples, so state_is_tuple must be True.")

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def zero_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        if not self._state_is_tuple:
            return super().zero_state(batch_size, dtype)
        return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        if not self._state_is_tuple:
            state = split(state, [cell.state_size for cell in self._cells], 1)
        if not isinstance(state, list | tuple) or len(state) != len(self._cells):
            raise ValueError(f"Expected a tuple with a state for each of {len(self._cells)} cells, not {state!r}.")
        states = []
        for place, (cell, own) in enumerate(zip(self._cells, state)):
            try:
                with variable_scope(f"cell_{place}"):
                    inputs, own = cell(inputs, own)
            except ValueError as error:
                if cell in self._cells[:place]:
                    error.add_note("[cell] * n gives every layer the same weights. Make a new cell for each layer.")
                raise
            states.append(own)
        return inputs, tuple(states) if self._state_is_tuple else concat(states, 1)


class _Wrapper(RNNCell):
    def __init__(self, cell: RNNCell, reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)
        check_cell(cell)
        self._cell = self.wrapped_cell = cell

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    @property
    def variables(self) -> list[Variable]:
        return super().variables or self._cell.variables

    def zero_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        return self._cell.zero_state(batch_size, dtype)

    def _inner(self, inputs: Any, state: Any, scope: Any) -> tuple[Any, Any]:
        return self._cell(inputs, state) if scope is None else self._cell(inputs, state, scope)


class DropoutWrapper(_Wrapper):
    """Dropout on a cell's input, output or state. With `variational_recurrent`, one mask serves every step."""

    def __init__(
        self,
        cell: RNNCell,
        input_keep_prob: TensorLike = 1.0,
        output_keep_prob: TensorLike = 1.0,
        state_keep_prob: TensorLike = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(cell)
        self._seed, self._keep = seed, {"input": input_keep_prob, "state": state_keep_prob, "output": output_keep_prob}
        for part, keep in self._keep.items():
            require(isinstance(keep, Operand) or 0 <= keep <= 1, f"{part}_keep_prob must be from 0 to 1, not {keep}.")
        self._noise: dict[str, list[Tensor]] = {}
        if variational_recurrent:
            require(dtype is not None, "With variational_recurrent, give the dtype.")
            require(input_size is not None or not self._drops("input"), "With variational_recurrent, give input_size.")
            for part, sizes in [("input", input_size), ("state", cell.state_size), ("output", cell.output_size)]:
                self._noise[part] = [
                    random_uniform([1, *(as_dims(size) or ())], dtype=dtype, seed=self._seed_for(part, place))
                    for place, size in enumerate(nest.flatten(sizes) if self._drops(part) else ())
                ]

    def _drops(self, part: str) -> bool:
        return isinstance(self._keep[part], Operand) or self._keep[part] < 1

    def _seed_for(self, part: str, place: int) -> int | None:
        """The one that TensorFlow derives, so that a seeded wrapper drops the same units."""
        digest = hashlib.md5(f"{self._seed}{part}_{place}".encode(), usedforsecurity=False).hexdigest()
        return None if self._seed is None else int(digest[:8], 16) & 0x7FFFFFFF

    def _dropped(self, part: str, values: Any, spared: Sequence[Any] = ()) -> Any:
        def one(place: int, x: Tensor) -> Tensor:
            if any(x is other for other in spared):
                return x
            if not self._noise:
                return dropout(x, self._keep[part], seed=self._seed_for(part, place))
            keep = cast(self._keep[part], x.dtype)
            return x / keep * floor(keep + self._noise[part][place])

        leaves = nest.flatten(values)
        return nest.pack(values, map(one, range(len(leaves)), leaves)) if self._drops(part) else values

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        output, state = self._inner(self._dropped("input", inputs), state, scope)
        state = self._dropped("state", state, spared=_memories(state))
        return self._dropped("output", output), state


def _memories(state: Any) -> list[Any]:
    """An LSTM's c is never dropped."""
    if isinstance(state, LSTMStateTuple):
        return [state.c]
    return [c for part in state for c in _memories(part)] if isinstance(state, tuple | list) else []


class ResidualWrapper(_Wrapper):
    """Adds a cell's input to its output."""

    def __init__(self, cell: RNNCell, residual_fn: Callable[[Any, Any], Any] | None = None) -> None:
        super().__init__(cell)
        self._combine = residual_fn or (lambda x, y: nest.pack(y, map(add, nest.flatten(x), nest.flatten(y))))

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        output, state = self._inner(inputs, state, scope)
        return self._combine(inputs, output), state


class OutputProjectionWrapper(_Wrapper):
    """Passes a cell's output through a dense layer."""

    def __init__(self, cell: RNNCell, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(cell, reuse)
        require(output_size > 0, f"output_size must be positive, not {output_size}.")
        self._output_size, self._activation = output_size, activation

    @property
    def output_size(self) -> Any:
        return self._output_size

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        output, state = self._cell(inputs, state)
        kernel = get_variable("kernel", [output.shape[1], self._output_size], output.dtype)
        projected = xw_plus_b(
            output, kernel, get_variable("bias", [self._output_size], output.dtype, zeros_initializer)
        )
        return self._activation(projected) if self._activation else projected, state
