"""The layers of tf.contrib.layers. They are those of tf.layers, with other names and defaults: most end in a relu."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from minigraph import layers, nn
from minigraph.compat.contrib.arguments import add_arg_scope
from minigraph.compat.contrib.initializers import xavier_initializer
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import control_dependencies, name_scope
from minigraph.core.ops.basic import identity
from minigraph.layers.normalization import normalization_layer, normalized
from minigraph.layers.parts import ONES, ZEROS, Regularizer, Weight, check_layout, settled, size_of_axis
from minigraph.layers.plain import dropped, pooled
from minigraph.layers.weighted import affine, convolved
from minigraph.ops.helpers.composing import known_rank, refuse
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.variables.collections import add_to_collections
from minigraph.variables.sharing import variable_scope

_XAVIER = xavier_initializer()


@contextmanager
def _scope(inputs: TensorLike, scope: Any, default_name: str, reuse: Any = None) -> Iterator[Tensor]:
    with variable_scope(scope, default_name, [inputs], reuse=reuse):
        yield convert_to_tensor(inputs)


def _weight(name: str, initializer: Any, regularizer: Regularizer, trainable: bool, collections: Any) -> Weight:
    """`collections` is a list, or a dict with a list for each variable's name."""
    own = (collections.get(name) if isinstance(collections, dict) else collections) or []
    keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES, *own]
    return Weight(name, initializer, regularizer, None, trainable, keys)


def _finished(
    y: Tensor, collections: Any, activation: Any = None, normalizer: Any = None, params: Any = None
) -> Tensor:
    y = normalizer(y, **(params or {})) if normalizer else y
    y = activation(y) if activation else y
    add_to_collections(collections or (), y)
    return y


@add_arg_scope
def fully_connected(
    inputs: TensorLike,
    num_outputs: int,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Regularizer = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Regularizer = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """A dense layer. A normalizer takes the place of the biases."""
    weights = _weight("weights", weights_initializer, weights_regularizer, trainable, variables_collections)
    biases = _weight("biases", biases_initializer, biases_regularizer, trainable, variables_collections)
    with _scope(inputs, scope, "fully_connected", reuse) as x:
        y = affine(x, num_outputs, weights, biases if biases_initializer and not normalizer_fn else None)
        return _finished(y, outputs_collections, activation_fn, normalizer_fn, normalizer_params)


linear = partial(fully_connected, activation_fn=None)


@add_arg_scope
def conv2d(
    inputs: TensorLike,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Regularizer = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Regularizer = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """A convolution over images. A normalizer takes the place of the biases."""
    check_layout(data_format)
    weights = _weight("weights", weights_initializer, weights_regularizer, trainable, variables_collections)
    biases = _weight("biases", biases_initializer, biases_regularizer, trainable, variables_collections)
    with _scope(inputs, scope, "Conv", reuse) as x:
        bias = biases if biases_initializer and not normalizer_fn else None
        y = convolved(x, num_outputs, kernel_size, stride, padding, rate, weights, bias)
        return _finished(y, outputs_collections, activation_fn, normalizer_fn, normalizer_params)


@add_arg_scope
def max_pool2d(
    inputs: TensorLike,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NHWC",
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Tensor:
    """The maximum of each window of an image."""
    with name_scope(scope, "MaxPool2D", [inputs]):
        return _finished(pooled(nn.max_pool, inputs, kernel_size, stride, padding, data_format), outputs_collections)


@add_arg_scope
def avg_pool2d(
    inputs: TensorLike,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NHWC",
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Tensor:
    """The mean of each window of an image."""
    with name_scope(scope, "AvgPool2D", [inputs]):
        return _finished(pooled(nn.avg_pool, inputs, kernel_size, stride, padding, data_format), outputs_collections)


@add_arg_scope
def flatten(inputs: TensorLike, outputs_collections: Any = None, scope: str | None = None) -> Tensor:
    """Each example of the batch as one row."""
    with name_scope(scope, "Flatten", [inputs]):
        return _finished(layers.flatten(convert_to_tensor(inputs)), outputs_collections)


@add_arg_scope
def dropout(
    inputs: TensorLike,
    keep_prob: TensorLike = 0.5,
    noise_shape: TensorLike = None,
    is_training: TensorLike = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Tensor:
    """In training, keep each element with probability `keep_prob`. Otherwise do nothing."""
    with _scope(inputs, scope, "Dropout") as x:
        x.graph.unique_name("dropout")  # TensorFlow spends this name on its layer object
        return _finished(dropped(x, 1 - keep_prob, noise_shape, seed, is_training), outputs_collections)


@add_arg_scope
def batch_norm(
    inputs: TensorLike,
    decay: TensorLike = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 0.001,
    activation_fn: Any = None,
    param_initializers: Any = None,
    param_regularizers: Any = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: TensorLike = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_decay: float = 0.99,
    adjustment: Any = None,
) -> Tensor:
    """Batch normalization. With updates_collections=None, computing the result also updates the moving averages."""
    refuse("batch_norm", batch_weights=batch_weights, zero_debias_moving_mean=zero_debias_moving_mean)
    refuse("batch_norm", renorm=renorm, adjustment=adjustment)
    check_layout(data_format)
    with _scope(inputs, scope, "BatchNorm", reuse) as x:
        rank, known = known_rank(x, "Batch normalization"), settled(is_training)
        fused = fused is not False and rank in (2, 4)

        def weight(name: str, start: Any, learned: bool) -> Weight:
            initializer, regularizer = (param_initializers or {}).get(name, start), (param_regularizers or {}).get(name)
            return _weight(name, initializer, regularizer, trainable and learned, variables_collections)

        pair = [weight("gamma", ONES, True) if scale else None, weight("beta", ZEROS, True) if center else None]
        moving = [weight("moving_mean", ZEROS, False), weight("moving_variance", ONES, False)]
        if updates_collections == GraphKeys.UPDATE_OPS and not (fused and rank == 2):
            y = normalization_layer(x, -1, [*pair, *moving], is_training, decay, epsilon, fused, trainable)
            return _finished(y, outputs_collections, activation_fn)

        # Otherwise contrib has its own version, which makes beta first and fuses for matrices too.
        sizes, at_once = [size_of_axis(x, -1)], updates_collections is None
        beta, gamma = (part.variable(x, sizes) if part else None for part in pair[::-1])
        averages = [part.variable(x, sizes) for part in moving]
        name = {False: "FusedBatchNormV3", True: "Identity", None: "cond_1/Merge"}[known]
        with counted_as("contrib_batch_norm", known, gamma, beta, rank, at_once):
            y, updates = normalized(x, [rank - 1], gamma, beta, averages, is_training, decay, epsilon, fused)
            with control_dependencies(updates if at_once else []):
                y = identity(y, "Reshape_1" if rank == 2 else name)
        for update in updates:
            add_to_collections(updates_collections or (), update)
        return _finished(y, outputs_collections, activation_fn)
