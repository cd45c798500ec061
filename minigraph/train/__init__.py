"""`tf.train`: optimizers, the global step and checkpoints."""

from typing import TYPE_CHECKING

from minigraph.namespace import publish
from minigraph.train.optimizers import *  # noqa: F403
from minigraph.variables.averages import ExponentialMovingAverage
from minigraph.variables.global_step import create_global_step, get_global_step, get_or_create_global_step, global_step

if TYPE_CHECKING:  # at run time these load on first use
    from minigraph.storage.checkpoint.saver import (
        NewCheckpointReader,
        Saver,
        checkpoint_exists,
        get_checkpoint_state,
        latest_checkpoint,
        list_variables,
        load_checkpoint,
        load_variable,
    )
    from minigraph.storage.events import summary_iterator
    from minigraph.storage.graphdef.graph_files import write_graph
    from minigraph.storage.graphdef.meta import export_meta_graph
    from minigraph.storage.protos import BytesList, Example, Feature, Features, FloatList, Int64List, SaverDef
    from minigraph.train.importing import import_meta_graph

__all__ = [
    "AdadeltaOptimizer", "AdagradOptimizer", "AdamOptimizer", "BytesList", "Example", "ExponentialMovingAverage",
    "Feature", "Features", "FloatList", "GradientDescentOptimizer", "Int64List", "MomentumOptimizer",
    "NewCheckpointReader", "Optimizer", "RMSPropOptimizer", "Saver", "SaverDef", "checkpoint_exists",
    "create_global_step", "exponential_decay", "export_meta_graph", "get_checkpoint_state", "get_global_step",
    "get_or_create_global_step", "global_step", "import_meta_graph", "inverse_time_decay", "latest_checkpoint",
    "list_variables", "load_checkpoint", "load_variable", "natural_exp_decay", "piecewise_constant", "summary_iterator",
    "write_graph",
]  # fmt: skip

publish(
    __name__,
    {
        "minigraph.storage.checkpoint.saver": [
            *("NewCheckpointReader", "Saver", "checkpoint_exists", "get_checkpoint_state"),
            *("latest_checkpoint", "list_variables", "load_checkpoint", "load_variable"),
        ],
        "minigraph.storage.protos": [
            "BytesList",
            "Example",
            "Feature",
            "Features",
            "FloatList",
            "Int64List",
            "SaverDef",
        ],
        "minigraph.storage.graphdef.graph_files": ["write_graph"],
        "minigraph.storage.graphdef.meta": ["export_meta_graph"],
        "minigraph.train.importing": ["import_meta_graph"],
        "minigraph.storage.events": ["summary_iterator"],
        "minigraph.summary": ["SummaryWriter"],
    },
)
