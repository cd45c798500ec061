"""The summary ops of TensorFlow 0.x. A tag was used as it was given: with its spaces, and without the name scope."""

from collections.abc import Iterable
from typing import Any

from minigraph import summary
from minigraph.core.graph.build import build
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import OpDef
from minigraph.core.graph.operators import TensorLike
from minigraph.storage import summaries

Keys = Iterable[str] | None


def _tagged(definition: OpDef, tag: Any, value: Any, collections: Keys, name: str | None, **attrs: Any) -> Tensor:
    result = build(definition, tag, value, name=name, **attrs)
    for key in [GraphKeys.SUMMARIES] if collections is None else collections:
        result.graph.add_to_collection(key, result)
    return result


def scalar_summary(tags: TensorLike, values: TensorLike, collections: Keys = None, name: str | None = None) -> Tensor:
    """Now tf.summary.scalar."""
    return _tagged(summaries.SCALAR, tags, values, collections, name)


def histogram_summary(tag: TensorLike, values: TensorLike, collections: Keys = None, name: str | None = None) -> Tensor:
    """Now tf.summary.histogram."""
    return _tagged(summaries.HISTOGRAM, tag, values, collections, name)


def image_summary(
    tag: TensorLike, tensor: TensorLike, max_images: int = 3, collections: Keys = None, name: str | None = None
) -> Tensor:
    """Now tf.summary.image."""
    return _tagged(summaries.IMAGE, tag, tensor, collections, name, max_images=int(max_images))


merge_summary, merge_all_summaries = summary.merge, summary.merge_all

__all__ = ["histogram_summary", "image_summary", "merge_all_summaries", "merge_summary", "scalar_summary"]
