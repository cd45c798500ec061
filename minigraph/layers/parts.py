"""What all layers share: a scope, variables, and a switch between training and inference."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigraph import initializers
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import control_dependencies, name_scope
from minigraph.core.ops.rules import require
from minigraph.ops.array.basic import constant_value
from minigraph.ops.nn.windows import require_channels_last
from minigraph.variables.collections import add_to_collection
from minigraph.variables.initializers import ones_initializer, zeros_initializer
from minigraph.variables.sharing import get_variable, variable_scope
from minigraph.variables.variable import Variable

Regularizer = Callable[[Any], Tensor | None] | None
ZEROS, ONES = zeros_initializer(), ones_initializer()


@contextmanager
def layer_scope(inputs: TensorLike, name: Any, default_name: str, reuse: Any = None) -> Iterator[Tensor]:
    """Open the layer's scope, and give its input. Layers without names are numbered, unless they reuse the first."""
    with variable_scope(name or (default_name if reuse else None), default_name, [inputs], reuse=reuse):
        yield convert_to_tensor(inputs, name="inputs")


@dataclass
class Weight:
    """How to make one of a layer's variables."""

    name: str
    initializer: Any
    regularizer: Regularizer = None
    constraint: Any = None
    trainable: bool = True
    collections: list[str] | None = None
    made: Variable | None = None

    def variable(self, x: Tensor, sizes: list[Any]) -> Variable:
        if self.made is not None:  # a layer object is being called again
            return self.made
        if not x.dtype.is_floating:
            raise TypeError(f"A layer needs floating-point inputs, but '{x.name}' is {x.dtype.name}. Use tf.cast.")
        first_new_op = len(x.graph.ops)
        variable = self.made = get_variable(
            self.name,
            sizes,
            x.dtype,
            getattr(initializers, self.initializer)() if isinstance(self.initializer, str) else self.initializer,
            None,
            self.trainable,
            self.collections,
            constraint=self.constraint,
        )
        if self.regularizer and variable.op.id >= first_new_op:  # a shared variable is penalised once
            with control_dependencies(None), name_scope(self.name + "/Regularizer"):
                penalise(self.regularizer(variable))
        return variable


def penalise(penalty: Tensor | None) -> None:
    if penalty is not None:
        add_to_collection(GraphKeys.REGULARIZATION_LOSSES, penalty)


def size_of_axis(x: Tensor, axis: int) -> int:
    """The size that a layer's variables have to match."""
    size = x.dims[axis] if x.dims else None
    if size is None:
        raise ValueError(
            f"A layer needs to know the size of axis {axis} of its input, but '{x.name}' has shape {x.shape}. "
            "Give the placeholder a shape such as [None, 784], or use tf.reshape."
        )
    return size


def pair(value: Any, what: str) -> tuple[int, int]:
    """(height, width), from that or from one number for both."""
    sizes = [value] * 2 if np.ndim(value) == 0 else list(value)
    require(len(sizes) == 2, f"{what} must be one number or two, not {value}.")
    return int(sizes[0]), int(sizes[1])


def check_layout(data_format: str | None) -> None:
    layout = (data_format or "channels_last").lower()
    require_channels_last({"channels_last": "NHWC", "channels_first": "NCHW"}.get(layout, data_format))


def settled(training: TensorLike) -> bool | None:
    """Whether this is training, or None if only the run will tell."""
    value = constant_value(training)
    return None if value is None else bool(value)
