"""The translation table's rows for ApplyAdam and its kind. TensorFlow has an op for each optimizer's update; importing
one has our optimizer build its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

from minigraph.core.graph.graph import Tensor
from minigraph.core.ops.rules import require
from minigraph.ops.array.indexed_slices import IndexedSlices
from minigraph.storage.graphdef.table import rows
from minigraph.train import optimizers
from minigraph.variables.variable import variable_around


def _update(make: Callable[..., optimizers.Optimizer], names: list[str], *inputs: Tensor, **attrs: Any) -> Tensor:
    require(len(inputs) == len(names), f"it needs the inputs {names}")
    given: dict[str, Any] = dict(zip(names, inputs))
    variable, grad, indices = variable_around(given.pop("var")), given.pop("grad"), given.pop("indices", None)
    slots = {name[5:]: {variable: variable_around(given.pop(name))} for name in names if name.startswith("slot:")}
    optimizer = make(**given, **attrs)
    optimizer._slots = slots
    optimizer._prepare()
    update = optimizer._update(grad if indices is None else IndexedSlices(grad, indices), variable)
    with variable.graph.control_dependencies([update]):
        return variable.read_value()


def _adam(beta1_power: Any, beta2_power: Any, **settings: Any) -> optimizers.Optimizer:
    adam = optimizers.AdamOptimizer(**settings)
    adam._powers[beta1_power.graph] = [beta1_power, beta2_power]
    return adam


def _rows(name: str, make: Callable[..., optimizers.Optimizer], inputs: str, **columns: Any) -> None:
    """`inputs` are the sparse op's, named as our optimizer names its slots and arguments."""
    for kind, names in [("Apply", inputs.replace(" indices", "")), ("SparseApply", inputs)][
        : 1 + ("indices" in inputs)
    ]:
        read = partial(_update, make, names.split())
        types = {"T": 0, "Tindices": -1}
        rows(f"{kind}{name} Resource{kind}{name}", types=types, idle={"use_locking": False}, read=read, **columns)


_RMS = "slot:rms slot:momentum learning_rate decay momentum epsilon grad indices"
_rows("GradientDescent", optimizers.GradientDescentOptimizer, "var learning_rate grad")
_rows("RMSProp", optimizers.RMSPropOptimizer, f"var {_RMS}")
_rows("CenteredRMSProp", partial(optimizers.RMSPropOptimizer, centered=True), f"var slot:mg {_RMS}")
_rows(
    "Adadelta", optimizers.AdadeltaOptimizer, "var slot:accum slot:accum_update learning_rate rho epsilon grad indices"
)
_rows(
    "Momentum",
    optimizers.MomentumOptimizer,
    "var slot:momentum learning_rate grad indices momentum",
    attrs={"use_nesterov": False},
)
_rows(
    "Adagrad",
    optimizers.AdagradOptimizer,
    "var slot:accumulator learning_rate grad indices",
    fixed={"update_slots": True},
)
_rows(
    "Adam",
    _adam,
    "var slot:m slot:v beta1_power beta2_power learning_rate beta1 beta2 epsilon grad",
    fixed={"use_nesterov": False},
)
