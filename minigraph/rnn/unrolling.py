"""Running a cell over a sequence: as one loop op, or with a copy of the cell's ops for each step."""

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.control_flow.block import Block
from minigraph.control_flow.functional import next_state
from minigraph.control_flow.loops import build_scan
from minigraph.control_flow.owners import add_parameters, as_value
from minigraph.core.graph import dims, nest
from minigraph.core.graph.dtypes import int32
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import cast
from minigraph.ops.array.joining import concat, stack, unstack
from minigraph.ops.array.shaping import transpose
from minigraph.ops.helpers.composing import known_rank, sizes_of
from minigraph.ops.indexing.tiling import pad, reverse, reverse_sequence
from minigraph.ops.math.arithmetic import maximum, minimum
from minigraph.ops.math.logic import where
from minigraph.ops.math.reductions import reduce_max
from minigraph.rnn.base import LSTMStateTuple, RNNCell, check_cell
from minigraph.variables.sharing import variable_scope


def _each(function: Callable[..., Any], structure: Any, *others: Any) -> Any:
    leaves = [nest.flatten_like(structure, other) for other in others]
    return nest.pack(structure, map(function, nest.flatten(structure), *leaves))


def _first_state(cell: RNNCell, given: Any, batch: TensorLike, dtype: Any) -> Any:
    check_cell(cell)
    require(given is not None or dtype is not None, "With no initial_state, give its dtype, such as dtype=tf.float32.")
    return _each(as_value, cell.zero_state(batch, dtype) if given is None else given)


def _lengths(sequence_length: TensorLike, batch: TensorLike) -> Tensor | None:
    if sequence_length is None:
        return None
    lengths = cast(sequence_length, int32)
    dims.with_rank(lengths.dims, 1, "sequence_length, which has one length for each example,")
    return reshape(lengths, [batch], "sequence_length")


def _step(cell: RNNCell, x: Any, state: Any, running: Tensor | None) -> tuple[Any, Any]:
    """An example that has ended gives zeros, and keeps its state."""
    output, new = cell(x, state)
    if running is None:
        return output, new
    kept = _each(lambda new, old: new if new.dims == () else where(running, new, old), new, state)
    return _each(lambda y: where(running, y, creation.zeros_like(y)), output), kept


def _swap_time_and_batch(x: Tensor) -> Tensor:
    return transpose(x, [1, 0, *range(2, known_rank(x, "dynamic_rnn"))])


def _state_names(state: Any) -> list[str]:
    if isinstance(state, LSTMStateTuple):
        return ["c", "h"]
    parts = state.values() if isinstance(state, dict) else state if isinstance(state, tuple | list) else None
    return ["h"] if parts is None else [name for part in parts for name in _state_names(part)]


def dynamic_rnn(
    cell: RNNCell,
    inputs: Any,
    sequence_length: TensorLike = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    """Every step's output, and the last state. `inputs` is (batch, time, features), or (time, batch, features)."""
    with variable_scope(scope or "rnn", values=nest.flatten(inputs)):
        sequences = [as_value(leaf) for leaf in nest.flatten(inputs)]
        for x in sequences:
            problem = f"dynamic_rnn takes (batch, time, features), not {x.shape}. For a list of steps use static_rnn."
            require(known_rank(x, "dynamic_rnn") >= 3, problem)
        sequences = sequences if time_major else list(map(_swap_time_and_batch, sequences))
        steps, batch = sizes_of(sequences[0])[:2]
        state, lengths = _first_state(cell, initial_state, batch, dtype), _lengths(sequence_length, batch)
        rows, start = [Spec(x.dtype, x.dims and x.dims[1:]) for x in sequences], nest.flatten(state)
        if lengths is not None:  # stop after the longest
            turns = minimum(steps, maximum(1, reduce_max(lengths)))
            sequences = [*[x[:turns] for x in sequences], creation.range(turns)]

        body = Block(start[0].graph)
        with body.building():
            before = [add_parameters(body, [x], name)[0] for x, name in zip(start, _state_names(state))]
            x = nest.pack(inputs, add_parameters(body, rows, "x_t"))
            running = None if lengths is None else add_parameters(body, [Spec(int32, ())], "t")[0] < lengths
            output, after = _step(cell, x, nest.pack(state, before), running)
            results = next_state(state, after, before) + nest.flatten(output)
        stacked = build_scan(body, start, sequences, results, False, "while")

        def whole(y: Tensor) -> Tensor:
            if lengths is not None:
                y, row = pad(y, [[0, steps - turns], *[[0, 0]] * (known_rank(y, "dynamic_rnn") - 1)]), y.shape[1:]
                y.set_shape([steps if isinstance(steps, int) else None, *row])
            return y if time_major else _swap_time_and_batch(y)

        return nest.pack(output, map(whole, stacked[len(start) :])), nest.pack(after, stacked)


def static_rnn(
    cell: RNNCell,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: TensorLike = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """A list of every step's output, and the last state. `inputs` is a list with a (batch, features) for each step."""
    if not isinstance(inputs, list | tuple):
        raise TypeError("inputs must be a list with a tensor for each step. Use tf.unstack(x, axis=1), or dynamic_rnn.")
    require(inputs, "inputs must not be empty.")
    with variable_scope(scope or "rnn", values=nest.flatten(inputs)) as own:
        inputs, outputs = [_each(as_value, x) for x in inputs], []
        first = nest.flatten(inputs)[0]
        batch = sizes_of(first)[0] if first.dims else shape(first)[0]
        state, lengths = _first_state(cell, initial_state, batch, dtype), _lengths(sequence_length, batch)
        for time, x in enumerate(inputs):
            output, state = _step(cell, x, state, None if lengths is None else time < lengths)
            outputs.append(output)
            own.reuse_variables()
        return outputs, state


def bidirectional_dynamic_rnn(
    cell_fw: RNNCell,
    cell_bw: RNNCell,
    inputs: Any,
    sequence_length: TensorLike = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """The outputs of both directions, each in the order of the inputs, and their last states."""
    time = 0 if time_major else 1

    def flipped(x: Tensor) -> Tensor:
        return reverse(x, [time]) if sequence_length is None else reverse_sequence(x, sequence_length, time, 1 - time)

    with variable_scope(scope or "bidirectional_rnn", values=nest.flatten(inputs)):
        both: dict[str, Any] = {"sequence_length": sequence_length, "dtype": dtype, "time_major": time_major}
        forward, last = dynamic_rnn(cell_fw, inputs, initial_state=initial_state_fw, scope="fw", **both)
        backward, first = dynamic_rnn(
            cell_bw, _each(flipped, inputs), initial_state=initial_state_bw, scope="bw", **both
        )
        return (forward, _each(flipped, backward)), (last, first)


def static_bidirectional_rnn(
    cell_fw: RNNCell,
    cell_bw: RNNCell,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: TensorLike = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    """For each step, the outputs of both directions side by side. And the last state of each direction."""

    def flipped(steps: Sequence[Any]) -> Sequence[Any]:
        if sequence_length is None:
            return steps[::-1]
        with name_scope("reversed", values=nest.flatten(steps)):
            columns = zip(*map(nest.flatten, steps))
            rows = zip(*[unstack(reverse_sequence(stack(list(x)), sequence_length, 0, 1), len(x)) for x in columns])
            return [nest.pack(steps[0], row) for row in rows]

    with variable_scope(scope or "bidirectional_rnn", values=nest.flatten(inputs)):
        forward, last = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length, "fw")
        backward, first = static_rnn(cell_bw, flipped(inputs), initial_state_bw, dtype, sequence_length, "bw")
    return _each(lambda *pair: concat(list(pair), -1), forward, flipped(backward)), last, first
