"""Initializers: given a shape, each builds the ops for a variable's first value."""

import math
from dataclasses import dataclass
from typing import Any

from minigraph.core.graph import dtypes
from minigraph.core.graph.graph import Tensor
from minigraph.core.ops.basic import constant
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape
from minigraph.ops.array.basic import cast
from minigraph.ops.array.creation import ones, zeros
from minigraph.ops.array.shaping import transpose
from minigraph.ops.linalg.factoring import cholesky, matrix_solve
from minigraph.ops.math.matmul import matmul
from minigraph.ops.random import drawing as random


class Initializer:
    dtype: Any

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return self.build(shape, dtypes.as_dtype(dtype or self.dtype))

    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        raise NotImplementedError


@dataclass(eq=False)
class zeros_initializer(Initializer):
    dtype: Any = dtypes.float32

    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return zeros(shape, dtype)


@dataclass(eq=False)
class ones_initializer(Initializer):
    dtype: Any = dtypes.float32

    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return ones(shape, dtype)


@dataclass(eq=False)
class constant_initializer(Initializer):
    value: Any = 0
    dtype: Any = dtypes.float32
    verify_shape: bool = False

    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return constant(self.value, dtype, shape, verify_shape=self.verify_shape)


@dataclass(eq=False)
class random_uniform_initializer(Initializer):
    minval: Any = 0
    maxval: Any = None
    seed: int | None = None
    dtype: Any = dtypes.float32

    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random.random_uniform(shape, self.minval, self.maxval, dtype, self.seed)


@dataclass(eq=False)
class random_normal_initializer(Initializer):
    mean: Any = 0.0
    stddev: Any = 1.0
    seed: int | None = None
    dtype: Any = dtypes.float32

    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random.random_normal(shape, self.mean, self.stddev, dtype, self.seed)


class truncated_normal_initializer(random_normal_initializer):
    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


@dataclass(eq=False)
class orthogonal_initializer(Initializer):
    """A random rotation, which neither stretches nor shrinks what passes through it (Saxe et al., 2014)."""

    gain: Any = 1.0
    seed: int | None = None
    dtype: Any = dtypes.float32

    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        *leading, columns = sizes = [int(size) for size in shape]
        require(leading, "An orthogonal initializer needs a shape of two or more axes.")
        rows = math.prod(leading)
        tall = cast(
            random.random_normal([max(rows, columns), min(rows, columns)], dtype=dtype, seed=self.seed), dtypes.float64
        )
        for _ in range(2):  # A = QR, where RᵀR = AᵀA. A second round removes the rounding of the first.
            tall = transpose(matrix_solve(cholesky(matmul(tall, tall, transpose_a=True)), transpose(tall)))
        result: Tensor = self.gain * reshape(cast(transpose(tall) if rows < columns else tall, dtype), sizes)
        return result


def fans(shape: Any) -> tuple[int, int]:
    """How many inputs feed each output of a layer with these weights, and how many outputs each input feeds."""
    sizes = [int(size) for size in shape] or [1]
    window = math.prod(sizes[:-2])
    return sizes[-2:][0] * window, sizes[-1] * window


TRUNCATED_STDDEV = 0.87962566103423978  # what is left of a standard normal's spread when it is cut off at ±2


@dataclass(eq=False)
class variance_scaling_initializer(Initializer):
    """Weights of variance scale / fan, which keeps signals the same size from layer to layer."""

    scale: float = 1.0
    mode: str = "fan_in"
    distribution: str = "truncated_normal"
    seed: int | None = None
    dtype: Any = dtypes.float32

    def __post_init__(self) -> None:
        self.distribution = self.distribution.lower()
        distributions = ("normal", "truncated_normal", "untruncated_normal", "uniform")
        require(self.scale > 0, f"scale must be positive, not {self.scale}.")
        require(self.mode in ("fan_in", "fan_out", "fan_avg"), f"mode {self.mode!r} is not fan_in, fan_out or fan_avg.")
        require(self.distribution in distributions, f"distribution must be one of {distributions}.")

    def build(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        fan_in, fan_out = fans(shape)
        fan = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}[self.mode]
        variance = self.scale / max(1.0, fan)
        if self.distribution == "uniform":
            return random.random_uniform(shape, -math.sqrt(3 * variance), math.sqrt(3 * variance), dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random.random_normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        return random.truncated_normal(shape, 0.0, math.sqrt(variance) / TRUNCATED_STDDEV, dtype, self.seed)


class glorot_uniform_initializer(variance_scaling_initializer):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class glorot_normal_initializer(variance_scaling_initializer):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


def he_normal(seed: int | None = None) -> Initializer:
    """Variance 2 / fan_in, which suits relu."""
    return variance_scaling_initializer(2.0, "fan_in", "truncated_normal", seed)


def he_uniform(seed: int | None = None) -> Initializer:
    """Variance 2 / fan_in, which suits relu."""
    return variance_scaling_initializer(2.0, "fan_in", "uniform", seed)


def lecun_normal(seed: int | None = None) -> Initializer:
    """Variance 1 / fan_in."""
    return variance_scaling_initializer(1.0, "fan_in", "truncated_normal", seed)


def lecun_uniform(seed: int | None = None) -> Initializer:
    """Variance 1 / fan_in."""
    return variance_scaling_initializer(1.0, "fan_in", "uniform", seed)
