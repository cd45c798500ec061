"""The ops of a pipeline. Each has one output, whose value is a Recipe, and most take the one before as an input."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph import dtypes, hooks
from minigraph.core.graph.dtypes import MIXED
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.ops.rules import require
from minigraph.core.run.planner import Planner
from minigraph.data import files
from minigraph.data.datasets import functions, sources
from minigraph.gfile import Glob
from minigraph.ops.helpers.traits import OWN_FORM


class Recipe:
    """A dataset, and the values that its tensors had when the iterator was initialised."""

    shape = ()

    def __init__(self, make: Callable[..., sources.Source], /, *inputs: Any, **attrs: Any) -> None:
        self.make, self.attrs = make, attrs
        # What was fed, or read from a variable, may change later.
        self.inputs = [x.copy() if isinstance(x, np.ndarray) and x.flags.writeable else x for x in inputs]

    def start(self) -> sources.Source:
        """Each use gets a Source of its own, so two uses of one seeded shuffle see the same orders."""
        return self.make(*[x.start() if isinstance(x, Recipe) else x for x in self.inputs], **self.attrs)

    def __repr__(self) -> str:
        return "<dataset>"


class WithResources(NamedTuple):
    """Plans an op whose kernel needs the state of other ops."""

    planner: Planner
    op: Operation

    @property
    def needed_inputs(self) -> Any:
        return self.op.inputs

    def inputs_and_attrs(self) -> tuple[list[Spec], dict[str, Any]]:
        inputs = [self.planner.value(x, self.op) for x in self.op.inputs]
        return inputs, self.op.attrs | {"resources": self.planner.resources}


def opaque(*inputs: Spec, **attrs: Any) -> Spec:
    return Spec(dtypes.variant, ())


def _stage(type: str, make: Callable[..., sources.Source], **fixed: Any) -> OpDef:
    kernel = partial(Recipe, partial(make, **fixed))
    return OpDef(type, kernel, opaque, not_differentiable, {"*input": MIXED}, stateful=True, traits=OWN_FORM)


def _matching_files(patterns: Array) -> sources.Source:
    names = Glob(patterns.flat)
    require(bool(names), f"no files match the pattern {[os.fsdecode(pattern) for pattern in patterns.flat]}")
    return sources.slices(np.array([os.fsencode(name) for name in names], object))


SLICES = _stage("TensorSliceDataset", sources.slices)
TENSORS = _stage("TensorDataset", sources.single)
RANGE = _stage("RangeDataset", sources.numbers)
GENERATOR = _stage("GeneratorDataset", functions.generated)
FILE_NAMES = _stage("MatchingFilesDataset", _matching_files)
TEXT_LINES = _stage("TextLineDataset", sources.file_records, read=lambda name, how: files.lines(name, 0, how))
TF_RECORDS = _stage("TFRecordDataset", sources.file_records, read=files.tf_records)
FIXED_LENGTH = _stage(
    "FixedLengthRecordDataset", sources.file_records, read=partial(files.fixed_length_records, exact=True)
)
ZIP = _stage("ZipDataset", sources.zipped)
CONCATENATE = _stage("ConcatenateDataset", sources.concatenated)
TAKE = _stage("TakeDataset", sources.taken)
SKIP = _stage("SkipDataset", sources.skipped)
SHARD = _stage("ShardDataset", sources.sharded)
REPEAT = _stage("RepeatDataset", sources.repeated)
CACHE = _stage("CacheDataset", sources.cached)
PREFETCH = _stage("PrefetchDataset", lambda source, size: source.with_keys(source.keys))
BATCH = _stage("BatchDatasetV2", sources.batched)
PADDED_BATCH = _stage("PaddedBatchDatasetV2", sources.padded)
SHUFFLE = _stage("ShuffleDataset", sources.shuffled)
MAP = _stage("MapDataset", functions.mapped)
FILTER = _stage("FilterDataset", functions.filtered)
FLAT_MAP = _stage("FlatMapDataset", functions.flat_mapped)

hooks.planners.update(dict.fromkeys([MAP, FILTER, FLAT_MAP], WithResources))
