"""Optimizers, written on minigraph's public API alone: an optimizer is just more graph. `tf.train` has them too."""

from optim.adadelta import AdadeltaOptimizer
from optim.adagrad import AdagradOptimizer
from optim.adam import AdamOptimizer
from optim.gradient_descent import GradientDescentOptimizer
from optim.momentum import MomentumOptimizer
from optim.optimizer import Optimizer
from optim.rmsprop import RMSPropOptimizer
from optim.schedules import exponential_decay, inverse_time_decay, natural_exp_decay, piecewise_constant

__all__ = [
    "AdadeltaOptimizer",
    "AdagradOptimizer",
    "AdamOptimizer",
    "GradientDescentOptimizer",
    "MomentumOptimizer",
    "Optimizer",
    "RMSPropOptimizer",
    "exponential_decay",
    "inverse_time_decay",
    "natural_exp_decay",
    "piecewise_constant",
]
