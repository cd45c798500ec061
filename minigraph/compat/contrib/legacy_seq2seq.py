"""`tf.contrib.legacy_seq2seq`, which was `tf.nn.seq2seq` in 0.x. A sequence is a list with a tensor for each step."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

from minigraph.core.graph.dtypes import float32
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.namespace import publish
from minigraph.ops.array.basic import cast
from minigraph.ops.math.arithmetic import add_n
from minigraph.ops.math.reductions import reduce_sum
from minigraph.ops.nn.softmax import sparse_softmax_cross_entropy_with_logits
from minigraph.rnn.base import RNNCell
from minigraph.rnn.unrolling import static_rnn
from minigraph.variables.sharing import variable_scope

__all__ = ["basic_rnn_seq2seq", "rnn_decoder", "sequence_loss", "sequence_loss_by_example"]


def rnn_decoder(
    decoder_inputs: Sequence[Tensor],
    initial_state: Any,
    cell: RNNCell,
    loop_function: Callable[[Tensor, int], Tensor] | None = None,
    scope: Any = None,
) -> tuple[list[Tensor], Any]:
    """With `loop_function`, each input after the first is loop_function(the output before it, its step)."""
    outputs: list[Tensor] = []
    state = initial_state
    with variable_scope(scope or "rnn_decoder") as own:
        for step, x in enumerate(decoder_inputs):
            if loop_function and outputs:
                with variable_scope("loop_function", reuse=True):
                    x = loop_function(outputs[-1], step)
            output, state = cell(x, state)
            outputs.append(output)
            own.reuse_variables()
    return outputs, state


def _twin(cell: Any) -> Any:
    """A copy that will make variables of its own."""
    if isinstance(cell, list):
        return list(map(_twin, cell))
    if not isinstance(cell, RNNCell):
        return cell
    twin = copy(cell)
    vars(twin).update({name: _twin(part) for name, part in vars(cell).items()})
    return twin


def basic_rnn_seq2seq(
    encoder_inputs: Sequence[Tensor],
    decoder_inputs: Sequence[Tensor],
    cell: RNNCell,
    dtype: Any = float32,
    scope: Any = None,
) -> tuple[list[Tensor], Any]:
    """A copy of the cell reads the first sequence, and the cell goes on from its last state."""
    with variable_scope(scope or "basic_rnn_seq2seq"):
        return rnn_decoder(decoder_inputs, static_rnn(_twin(cell), encoder_inputs, dtype=dtype)[1], cell)


def sequence_loss_by_example(
    logits: Sequence[Tensor],
    targets: Sequence[Tensor],
    weights: Sequence[Tensor],
    average_across_timesteps: bool = True,
    softmax_loss_function: Callable[..., Tensor] | None = None,
    name: str | None = None,
) -> Tensor:
    """Each example's weighted cross-entropy, summed or averaged over the steps."""
    require(len(logits) == len(targets) == len(weights), "logits, targets and weights must be lists of one length.")
    with name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        function = softmax_loss_function or sparse_softmax_cross_entropy_with_logits
        labels = targets if softmax_loss_function else [reshape(target, [-1]) for target in targets]
        total = add_n([function(labels=y, logits=z) * weight for z, y, weight in zip(logits, labels, weights)])
        return total / (add_n(list(weights)) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Sequence[Tensor],
    targets: Sequence[Tensor],
    weights: Sequence[Tensor],
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Callable[..., Tensor] | None = None,
    name: str | None = None,
) -> Tensor:
    """`sequence_loss_by_example`, summed or averaged over the batch."""
    with name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        total = reduce_sum(
            sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
        )
        return total / cast(shape(targets[0])[0], total.dtype) if average_across_batch else total


publish(__name__)
