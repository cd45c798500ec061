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
    from minigraph.data.queues.coordinator import Coordinator
    from minigraph.data.queues.runners import QueueRunner, add_queue_runner, start_queue_runners
    from minigraph.train.hooks import (
        CheckpointSaverHook, LoggingTensorHook, NanLossDuringTrainingError, NanTensorHook, SessionRunArgs,
        SessionRunContext, SessionRunHook, SessionRunValues, StepCounterHook, StopAtStepHook, SummarySaverHook,
    )  # fmt: skip
    from minigraph.train.inputs import (
        batch, batch_join, input_producer, limit_epochs, match_filenames_once, range_input_producer, shuffle_batch,
        shuffle_batch_join, slice_input_producer, string_input_producer,
    )  # fmt: skip
    from minigraph.train.monitored import ChiefSessionCreator, MonitoredSession, MonitoredTrainingSession, Scaffold

__all__ = [
    "AdadeltaOptimizer", "AdagradOptimizer", "AdamOptimizer", "BytesList", "CheckpointSaverHook", "ChiefSessionCreator",
    "Coordinator", "Example", "ExponentialMovingAverage", "Feature", "Features", "FloatList",
    "GradientDescentOptimizer", "Int64List", "LoggingTensorHook", "MomentumOptimizer", "MonitoredSession",
    "MonitoredTrainingSession", "NanLossDuringTrainingError", "NanTensorHook", "NewCheckpointReader", "Optimizer",
    "QueueRunner", "RMSPropOptimizer", "Saver", "SaverDef", "Scaffold", "SessionRunArgs", "SessionRunContext",
    "SessionRunHook", "SessionRunValues", "StepCounterHook", "StopAtStepHook", "SummarySaverHook", "add_queue_runner",
    "batch", "batch_join", "checkpoint_exists", "create_global_step", "exponential_decay", "export_meta_graph",
    "get_checkpoint_state", "get_global_step", "get_or_create_global_step", "global_step", "import_meta_graph",
    "input_producer", "inverse_time_decay", "latest_checkpoint", "limit_epochs", "list_variables", "load_checkpoint",
    "load_variable", "match_filenames_once", "natural_exp_decay", "piecewise_constant", "range_input_producer",
    "shuffle_batch", "shuffle_batch_join", "slice_input_producer", "start_queue_runners", "string_input_producer",
    "summary_iterator", "write_graph",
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
        "minigraph.data.queues.coordinator": ["Coordinator"],
        "minigraph.data.queues.runners": ["QueueRunner", "add_queue_runner", "start_queue_runners"],
        "minigraph.train.hooks": [
            *("CheckpointSaverHook", "LoggingTensorHook", "NanLossDuringTrainingError", "NanTensorHook"),
            *("SessionRunArgs", "SessionRunContext", "SessionRunHook", "SessionRunValues"),
            *("StepCounterHook", "StopAtStepHook", "SummarySaverHook"),
        ],
        "minigraph.train.inputs": [
            *("batch", "batch_join", "input_producer", "limit_epochs"),
            *("match_filenames_once", "range_input_producer", "shuffle_batch", "shuffle_batch_join"),
            *("slice_input_producer", "string_input_producer"),
        ],
        "minigraph.train.monitored": [
            *("ChiefSessionCreator", "MonitoredSession", "MonitoredTrainingSession", "Scaffold"),
        ],
        "minigraph.train.importing": ["import_meta_graph"],
        "minigraph.storage.events": ["summary_iterator"],
        "minigraph.summary": ["SummaryWriter"],
    },
)
