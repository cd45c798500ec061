"""Ops that parse `tf.train.Example` messages, which is what most TFRecord files hold."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build_op, convert_to_tensor
from minigraph.core.graph.dtypes import MIXED
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.data.decoding import STRING
from minigraph.data.files import place_of
from minigraph.ops.helpers.composing import refuse
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.ops.helpers.traits import OWN_FORM
from minigraph.storage import protos

_LISTS = {dtypes.float32.numpy: "float_list", dtypes.int64.numpy: "int64_list", dtypes.string.numpy: "bytes_list"}


class FixedLenFeature(NamedTuple):
    """A feature with the same shape in every example. Without a default, every example must have it."""

    shape: Any
    dtype: Any
    default_value: Any = None


def _values(feature: Any, default: Array, size: int) -> Any:
    kind, wanted = feature.WhichOneof("kind") if feature else None, _LISTS[default.dtype]
    if kind is None:
        require(default.size == size, "is missing, and has no default_value")
        return default.ravel()
    if kind != wanted:
        raise ValueError(f"is stored as {kind}, but its dtype asks for {wanted}")
    values = getattr(feature, kind).value
    if len(values) != size:
        raise ValueError(f"has {len(values)} values, but its shape asks for {size}")
    return values[:]


def parsed_features(serialized: Array, *defaults: Array, keys: list[str], shapes: list[Any]) -> list[Array]:
    columns = [np.empty((serialized.size, math.prod(shape)), x.dtype) for x, shape in zip(defaults, shapes)]
    for index, record in enumerate(serialized.flat):
        try:
            features = protos.Example.FromString(record).features.feature
            for key, default, column in zip(keys, defaults, columns):
                column[index] = _values(features.get(key), default, column.shape[1])
        except protos.DecodeError:
            raise ValueError(f"{place_of(record, index)} is not a serialized tf.train.Example") from None
        except ValueError as error:
            where = place_of(record, index)
            raise ValueError(f"the feature {key!r} in {where} {error}. The record has {sorted(features)}") from None
    return [column.reshape(serialized.shape + shape) for column, shape in zip(columns, shapes)]


def _feature_specs(serialized: Spec, *defaults: Spec, keys: list[str], shapes: list[Any]) -> list[Spec]:
    for key, default, shape in zip(keys, defaults, shapes):
        if default.dtype.numpy not in _LISTS:
            raise TypeError(f"an Example holds float32, int64 and string, but {key!r} is {default.dtype.name}")
        require(dims.is_full(shape), f"every size in the shape of {key!r} must be known")
        fits = dims.count(default.dims) in (0, math.prod(shape), None)
        require(fits, f"the default_value of {key!r} does not fill its shape, {shape}")
    return [
        Spec(default.dtype, None if serialized.dims is None else serialized.dims + shape)
        for default, shape in zip(defaults, shapes)
    ]


PARSE_EXAMPLE = OpDef(
    "ParseExample",
    parsed_features,
    _feature_specs,
    not_differentiable,
    {"serialized": STRING, "*defaults": MIXED},
    traits=OWN_FORM,
)


def _parse(serialized: TensorLike, features: Mapping[str, Any], name: str, rank: int) -> dict[str, Tensor]:
    require(bool(features), "features must name at least one feature.")
    keys = sorted(features)
    for key in keys:
        require(isinstance(features[key], FixedLenFeature), f"The feature {key!r} must be a tf.FixedLenFeature.")
    with name_scope(name, values=[serialized]):
        records = convert_to_tensor(serialized, name="serialized")
        cure = "parse_single_example takes one record, and parse_example a vector of them"
        require(records.dims is None or len(records.dims) == rank, f"{cure}, but got {records.summary()}.")
        wanted = [features[key] for key in keys]
        defaults = [convert_to_tensor([] if x.default_value is None else x.default_value, x.dtype) for x in wanted]
        attrs: dict[str, Any] = {"keys": keys, "shapes": [dims.as_dims(feature.shape) for feature in wanted]}
        outputs = build_op(PARSE_EXAMPLE, [records, *defaults], name, attrs).outputs
    count_extra("parse_example", len(keys), sum(x.default_value is not None for x in wanted), rank)
    for output, shape in zip(outputs, attrs["shapes"]):
        output.set_shape([None] * rank + list(shape))
    return dict(zip(keys, outputs))


def parse_single_example(
    serialized: TensorLike, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Tensor]:
    """A tensor for each of `features`, from one serialized Example."""
    refuse("parse_single_example", example_names=example_names)
    return _parse(serialized, features, name or "ParseSingleExample", rank=0)


def parse_example(
    serialized: TensorLike, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Tensor]:
    """A batch of each of `features`, from a vector of serialized Examples."""
    refuse("parse_example", example_names=example_names)
    return _parse(serialized, features, name or "ParseExample", rank=1)
