"""How many nodes TensorFlow 1.15 builds for the calls that minigraph builds differently.

A random op without a seed of its own is seeded by the number of nodes built before it. So to draw TensorFlow's numbers
we keep its count, without building its bookkeeping. A call that has no row here counts as the ops that it builds.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from minigraph.core.graph import dtypes
from minigraph.core.graph.dims import is_full
from minigraph.core.graph.graph import Graph, Operand
from minigraph.core.graph.scopes import graph_of

# A row is a number, or a function of what the call hands over. `training` is None where only a run can tell.
NODES: dict[str, int | Callable[..., int]] = {
    # For `counted_as`: all of TensorFlow's nodes. These are one op there, and several here.
    "cross": 1,
    "diag": 1,
    "diag_part": 1,
    "div_no_nan": 1,
    "dynamic_partition": 1,
    "lrn": 1,
    "matrix_triangular_solve": 1,
    "segment_reduction": 1,
    "truncatediv": 1,
    "imported": lambda nodes: nodes,
    # These are composed on both sides, of different ops.
    "assert_comparison": 21,
    "boolean_mask": 27,
    "confusion_matrix": lambda *pair: 60 + sum(x.dtype is not dtypes.int64 for x in pair),  # a Cast for each
    "shadow_variable": 24,
    "sort": lambda rising, indices, swap: 8 + rising * (2 - indices) + (0 if swap is None else 4),  # Neg, Transpose
    "tensordot": lambda x, y: [36, 25, 11][is_full(x.dims) + is_full(y.dims)],  # unknown sizes are worked out by ops
    "unsorted_segment_mean": 12,
    "weighted_cross_entropy": 12,
    "zero_fraction": lambda x: 32 if x.dims is None else 26,
    "checked_weights": lambda static: 5 if static else 63,
    "without_extra_axis": 10,
    "sampled_logits": lambda x, columns, remove_hits: 80 + _nodes_of_zeros(x, columns) + 21 * bool(remove_hits),
    "nce_loss": lambda x, columns: 21 + _nodes_of_zeros(x, columns),
    "conv1d_layer": lambda gap, padding, steps: 7 if gap == 1 else (17 if steps else 61) + (padding == "SAME"),
    # A layer object that is called again has some of its constants already.
    "conv2d_layer": lambda gaps, same, again: 2 - again if gaps == (1, 1) else 11 - same if again else 12 + same,
    "conv2d_transpose_layer": lambda valid: 28 if valid else 24,
    "dropout_layer_result": 0,  # it stands for the cond's Merge, which is counted already
    "flatten": lambda batch: 2 if batch else 8,
    "batch_norm_statistics": lambda training, axes: (
        {False: 0, True: 16, None: 48}[training] - 2 * (len(axes) > 1 and training is not False)  # no Squeeze
    ),
    "fused_batch_norm": lambda training: {False: 2, True: 14, None: 36}[training],
    # A constant stands for a missing gamma or beta, and a matrix is reshaped there and back.
    "contrib_batch_norm": lambda training, gamma, beta, rank, at_once: (
        {False: 1, True: 11 + at_once, None: 41}[training] + (gamma is None) + (beta is None) + 4 * (rank == 2)
    ),
    # For `count_extra`: the nodes that TensorFlow builds on top of ours.
    "batch": 1,  # a constant True, for whether to keep each element
    "string_input_producer": 1,  # a second constant for the assertion's message
    "batch_norm_weight": lambda weight, fused: fused and not weight,  # a constant stands for a missing one
    "sequence_mask": lambda lengths, maxlen: lengths.dtype is maxlen.dtype,  # it casts even then
    "transpose_of_unknown_rank": 6,
    "zeros_or_ones": lambda *sizes: _nodes_to_count(sizes),
    # Any axis but the last is transposed there and back.
    "softmax": lambda y, axis: 0 if axis in (-1, len(y.dims or ()) - 1) else 30 if axis >= 0 else 34,
    # Labels and logits are flattened to matrices, and the result is reshaped.
    "softmax_cross_entropy": 30,
    "sparse_softmax_cross_entropy": lambda labels, logits: (
        0 if len(logits.dims or ()) == 2 else 16 if is_full(labels.dims) else 32
    ),
    "weighted_loss": lambda weights: not isinstance(weights, Operand),  # plain weights are converted twice
    # Unknown ranks are compared in the graph.
    "lined_up": lambda labels, predictions: 3 * (labels.dims is None or predictions.dims is None),
    "sparse_softmax_loss": lambda labels: 3 * (labels.dims is None),
    # TensorFlow saves and restores with ops.
    "saver": lambda *variables, reshape, sharded: 11 + len(variables) * (3 if reshape else 1) + (9 if sharded else 0),
    # A dataset's function is a graph of its own there, so the count starts again inside it.
    "dataset_function": 0,
    "dataset_function_start": lambda nodes: -nodes,
    "file_dataset": lambda names: 1 if names is None else 5 - isinstance(names, Operand),
    "from_generator": 2,
    "shuffle_dataset": lambda seeded: 9 if seeded else 2,
    "cache_dataset": 1,
    "map_dataset": lambda parallel_calls: isinstance(parallel_calls, int),
    "initializable_iterator": 3,
    "parse_example": lambda features, defaults, rank: 2 * defaults + rank * (1 + features),
    # Branches and loops have a row for each stage, because a random op may be built inside them.
    "cond_start": 4,  # a Switch and its Identity nodes
    "cond_end": lambda op: len(op.outputs) - 1,  # a Merge for each output
    "while_test": lambda *state: len(state),  # here and below, Enter, Merge, Switch and so on
    "while_body": lambda *state: len(state) + 1,
    # TensorFlow's test and body are one block, so what both capture enters once.
    "while_end": lambda test, body, state, count, back_prop: (
        2 * len(state) - 1 - len(test.captures.keys() & body.captures.keys()) - (0 if back_prop else count)
    ),
    "separate_outputs": lambda op: -len(op.outputs),  # these Identity ops are ours alone
}


def _nodes_of_zeros(x: Operand, columns: int) -> int:
    """Zeros with a row for each of x's are one node, or a Fill and its inputs if known to be 1000 or more."""
    return 3 if x.dims and (x.dims[0] or 0) * columns >= 1000 else 1


def _nodes_to_count(sizes: tuple[Any, ...]) -> int:
    """TensorFlow tests whether a shape has under 1000 elements, even when some of its sizes are tensors.

    That is a Mul for each size from the first tensor on and a Less, with a constant for each Python number.
    """
    first_tensor = next(place for place, size in enumerate(sizes) if isinstance(size, Operand))
    factors = [*([1] if first_tensor else []), *sizes[first_tensor + 1 :], 1000]
    return sum(1 if isinstance(factor, Operand) else 2 for factor in factors)


@dataclass
class _Unbuilt:
    nodes: int = 0  # of TensorFlow's, in one graph


def node_count(graph: Graph) -> int:
    """How many nodes TensorFlow's graph would have by now."""
    return len(graph.ops) + graph.extra(_Unbuilt).nodes


@contextmanager
def counted_as(row: str, *facts: Any) -> Iterator[None]:
    """Whatever is built inside counts as the row's nodes."""
    graph = graph_of(facts)
    target = node_count(graph) + _look_up(row, *facts)
    yield
    with graph.lock:
        graph.extra(_Unbuilt).nodes = target - len(graph.ops)


def count_extra(row: str, *facts: Any, **options: Any) -> None:
    """Count the row's nodes as built, in the graph of the facts or else the default graph."""
    graph = graph_of(facts)
    with graph.lock:
        graph.extra(_Unbuilt).nodes += _look_up(row, *facts, **options)


def _look_up(row: str, *facts: Any, **options: Any) -> int:
    nodes = NODES[row]
    return nodes(*facts, **options) if callable(nodes) else nodes
