"""`tf.train`: optimizers, the global step and checkpoints. It is the only part of minigraph that imports `optim`."""

from typing import TYPE_CHECKING

from minigraph.namespace import own_package, publish
from minigraph.variables.averages import ExponentialMovingAverage
from minigraph.variables.global_step import create_global_step, get_global_step, get_or_create_global_step, global_step

with own_package("optim"):
    from optim import (
        AdadeltaOptimizer,
        AdagradOptimizer,
        AdamOptimizer,
        GradientDescentOptimizer,
        MomentumOptimizer,
        Optimizer,
        RMSPropOptimizer,
        exponential_decay,
        inverse_time_decay,
        natural_exp_decay,
        piecewise_constant,
    )

if TYPE_CHECKING:  # at run time these load on first use
    from minigraph.storage.checkpoint.saver import (
        NewCheckpointReader,
        Saver,
        SaverDef,
        checkpoint_exists,
        get_checkpoint_state,
        latest_checkpoint,
        list_variables,
        load_checkpoint,
        load_variable,
    )
    from minigraph.storage.events.writer import summary_iterator

__all__ = [
    "AdadeltaOptimizer", "AdagradOptimizer", "AdamOptimizer", "ExponentialMovingAverage", "GradientDescentOptimizer",
    "MomentumOptimizer", "NewCheckpointReader", "Optimizer", "RMSPropOptimizer", "Saver", "SaverDef",
    "checkpoint_exists", "create_global_step", "exponential_decay", "get_checkpoint_state", "get_global_step",
    "get_or_create_global_step", "global_step", "inverse_time_decay", "latest_checkpoint", "list_variables",
    "load_checkpoint", "load_variable", "natural_exp_decay", "piecewise_constant", "summary_iterator",
]  # fmt: skip

publish(
    __name__,
    {
        "minigraph.storage.checkpoint.saver": [
            name for name in __all__ if name not in {*globals(), "summary_iterator"}
        ],
        "minigraph.storage.events.writer": ["summary_iterator"],
        "minigraph.summary": ["SummaryWriter"],
    },
)
