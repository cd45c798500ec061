"""tf.summary: ops whose value is a serialized `Summary`, and the writer that hands those to TensorBoard."""

import re
from collections.abc import Iterable
from typing import Any

from minigraph.core.graph.build import build
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.dtypes import string
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import OpDef
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.namespace import publish
from minigraph.storage.events import FileWriter
from minigraph.storage.protos import Event, HistogramProto, SessionLog, Summary, SummaryMetadata
from minigraph.storage.summaries import HISTOGRAM, IMAGE, MERGE, SCALAR, TEXT
from minigraph.variables.collections import get_collection

__all__ = [
    "Event",
    "FileWriter",
    "HistogramProto",
    "SessionLog",
    "Summary",
    "histogram",
    "image",
    "merge",
    "merge_all",
    "scalar",
    "text",
]

SummaryWriter = FileWriter  # TensorFlow 0.x had it in tf.train


def scalar(
    name: str, tensor: TensorLike, collections: Iterable[str] | None = None, family: str | None = None
) -> Tensor:
    """One number, which TensorBoard plots against the step."""
    return _summarize(SCALAR, name, [tensor], collections, family)


def histogram(
    name: str, values: TensorLike, collections: Iterable[str] | None = None, family: str | None = None
) -> Tensor:
    """How the elements of a tensor are distributed."""
    return _summarize(HISTOGRAM, name, [values], collections, family)


def image(
    name: str,
    tensor: TensorLike,
    max_outputs: int = 3,
    collections: Iterable[str] | None = None,
    family: str | None = None,
) -> Tensor:
    """The first few of a batch of images, shaped [batch, height, width, channels]."""
    if max_outputs < 1:
        raise ValueError(f"max_outputs must be at least 1, not {max_outputs}.")
    return _summarize(IMAGE, name, [tensor], collections, family, max_images=int(max_outputs))


def text(name: str, tensor: TensorLike, collections: Iterable[str] | None = None) -> Tensor:
    """A string, which TensorBoard shows as Markdown. A vector or a matrix of them becomes a table."""
    if getattr(tensor, "dtype", string) not in (string, string.reference):
        raise ValueError(f"tf.summary.text needs a tensor of strings, not {tensor!r}.")
    metadata = SummaryMetadata(plugin_data={"plugin_name": "text"}).SerializeToString()
    return _summarize(TEXT, name, [tensor, metadata], collections, None)


def merge(inputs: Iterable[TensorLike], collections: Iterable[str] | None = None, name: str | None = None) -> Tensor:
    """One summary that holds all of these."""
    inputs = list(inputs)
    if not inputs:
        raise ValueError("There are no summaries to merge.")
    name = name and _clean(name)
    with name_scope(name, "Merge", inputs):
        return _collected(build(MERGE, *inputs, name=name), collections or ())


def merge_all(key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None) -> Tensor | None:
    """One summary that holds all those built so far, or None if there are none."""
    found = get_collection(key, scope)
    return merge(found, name=name) if found else None


def _summarize(
    definition: OpDef, name: str, inputs: list[Any], collections: Iterable[str] | None, family: str | None, **attrs: Any
) -> Tensor:
    """The op's unique name is also its tag, which labels its chart. TensorBoard groups tags by their first part."""
    if not isinstance(name, str):
        raise TypeError(f"A summary's name comes first and must be a string, not {name!r}.")
    if not _clean(name):
        raise ValueError("A summary needs a name.")
    group = "" if family is None else _clean(family) + "/"
    with name_scope(group + _clean(name), values=inputs) as scope:
        summary = build(definition, group + scope.rstrip("/"), *inputs, name=scope, **attrs)
    return _collected(summary, [GraphKeys.SUMMARIES] if collections is None else collections)


def _clean(name: str) -> str:
    return re.sub(r"[^-/\w.]", "_", name).lstrip("/")


def _collected(summary: Tensor, collections: Iterable[str]) -> Tensor:
    for key in collections:
        summary.graph.add_to_collection(key, summary)
    return summary


publish(__name__)
