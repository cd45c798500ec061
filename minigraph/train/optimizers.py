"""The one place where minigraph imports `optim`, which is written on minigraph's public API."""

from minigraph.namespace import own_package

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

__all__ = [
    "AdadeltaOptimizer", "AdagradOptimizer", "AdamOptimizer", "GradientDescentOptimizer", "MomentumOptimizer",
    "Optimizer", "RMSPropOptimizer", "exponential_decay", "inverse_time_decay", "natural_exp_decay",
    "piecewise_constant",
]  # fmt: skip
