"""Layers as objects. One makes its variables when it is first called, and uses the same ones in every later call."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.layers.parts import ZEROS, Regularizer, Weight, check_layout
from minigraph.layers.weighted import Activation, activated, affine, convolved
from minigraph.variables.sharing import variable_scope
from minigraph.variables.variable import Variable


@dataclass(eq=False, repr=False)
class _Layer:
    """What does not depend on how the kernel is applied. A subclass has the arguments of its function as fields."""

    default_name: ClassVar[str]
    _: KW_ONLY
    dtype: Any = None
    _reuse: Any = None
    _scope: Any = None

    def __post_init__(self: Any) -> None:
        def weight(name: str) -> Weight:
            options = [getattr(self, f"{name}_{option}") for option in ("initializer", "regularizer", "constraint")]
            return Weight(name, options[0], options[1], options[2], self.trainable)

        self._kernel, self._bias = weight("kernel"), weight("bias") if self.use_bias else None
        self.built, self.variables = False, list[Variable]()

    def __call__(self: Any, inputs: TensorLike) -> Tensor:
        name = self.name or self.default_name
        where = self._scope or (name if self._reuse else None)
        with (
            variable_scope(where, name, [inputs], reuse=self._reuse, auxiliary_name_scope=not self.built) as scope,
            name_scope(scope.original_name_scope),
        ):
            y = self.combine(convert_to_tensor(inputs, self.dtype, "inputs"), self._kernel, self._bias)
            self.kernel, self.bias = self._kernel.made, self._bias and self._bias.made
            self.variables = [self.kernel, self.bias] if self.use_bias else [self.kernel]
            self.built, self._scope, self.scope_name, self.name = True, scope, scope.name, name
            return activated(y, self.activation, self.activity_regularizer)

    apply = __call__

    @property
    def weights(self: Any) -> list[Variable]:
        return list(self.variables)

    @property
    def trainable_weights(self: Any) -> list[Variable]:
        return [variable for variable in self.variables if self.trainable]

    trainable_variables = trainable_weights


@dataclass(eq=False, repr=False)
class Dense(_Layer):
    """tf.layers.dense as an object."""

    default_name = "dense"
    units: int
    activation: Activation = None
    use_bias: bool = True
    kernel_initializer: Any = None
    bias_initializer: Any = ZEROS
    kernel_regularizer: Regularizer = None
    bias_regularizer: Regularizer = None
    activity_regularizer: Regularizer = None
    kernel_constraint: Any = None
    bias_constraint: Any = None
    trainable: bool = True
    name: str | None = None

    def combine(self, x: Tensor, kernel: Weight, bias: Weight | None) -> Tensor:
        return affine(x, self.units, kernel, bias)


@dataclass(eq=False, repr=False)
class Conv2D(_Layer):
    """tf.layers.conv2d as an object."""

    default_name = "conv2d"
    filters: int
    kernel_size: Any
    strides: Any = (1, 1)
    padding: str = "valid"
    data_format: str = "channels_last"
    dilation_rate: Any = (1, 1)
    activation: Activation = None
    use_bias: bool = True
    kernel_initializer: Any = None
    bias_initializer: Any = ZEROS
    kernel_regularizer: Regularizer = None
    bias_regularizer: Regularizer = None
    activity_regularizer: Regularizer = None
    kernel_constraint: Any = None
    bias_constraint: Any = None
    trainable: bool = True
    name: str | None = None

    def combine(self, x: Tensor, kernel: Weight, bias: Weight | None) -> Tensor:
        check_layout(self.data_format)
        return convolved(
            x, self.filters, self.kernel_size, self.strides, self.padding, self.dilation_rate, kernel, bias
        )
