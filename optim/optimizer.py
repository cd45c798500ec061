"""What all optimizers share: ask for the gradients, then build the ops that move each variable."""

from collections.abc import Iterable, Iterator, Mapping, Set, ValuesView
from typing import Any

import minigraph as tf


class Slots(dict[str, tf.Tensor]):
    """The value of each of one variable's slots."""

    def __missing__(self, name: str) -> tf.Tensor:
        raise KeyError(f"There is no slot {name!r}. Declare it, with its first value, in the optimizer's slot_starts.")


class Optimizer:
    """To write your own, define `step`, and `slot_starts` if it has to remember anything about each variable.

    The methods with a leading underscore are the ones that TensorFlow's own subclasses override, and those work too.
    """

    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)  # all alike here: a run never races
    slot_starts: Mapping[str, float] = {}  # the name and initial value of each slot

    def __init__(self, use_locking: bool = False, name: str | None = None) -> None:
        self._use_locking = use_locking
        self._name = name or type(self).__name__
        self._slots: dict[str, dict[tf.Variable, tf.Variable]] = {}

    def step(self, grad: tf.Tensor, slots: Slots) -> tf.Tensor:
        """The amount to subtract from a variable. Put the slots' new values into `slots`."""
        raise NotImplementedError(f"{type(self).__name__} must define step(self, grad, slots).")

    def minimize(
        self,
        loss: tf.Tensor,
        global_step: tf.Variable | None = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> tf.Operation:
        """An op that takes one step downhill each time it is run."""
        pairs = self.compute_gradients(loss, var_list, grad_loss=grad_loss)
        if all(grad is None for grad, _ in pairs):
            reasons = "\n".join(tf.debug.why_none(loss, variable) for _, variable in pairs[:5])
            raise ValueError(
                f"No gradients provided for any variable, so there is nothing to train.\n{reasons}\n"
                "Build the loss from the model's raw outputs, not from rounded ones, an argmax or a comparison."
            )
        return self.apply_gradients(pairs, global_step, name)

    def compute_gradients(
        self,
        loss: tf.Tensor,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, tf.Variable]]:
        """A (gradient, variable) pair for each trainable variable. The gradient is None if the loss ignores it."""
        if not isinstance(loss, tf.Tensor | tf.Variable):
            raise TypeError(f"The loss must be a tensor, not {loss!r}. Was the name reused for a fetched result?")
        if not loss.dtype.is_floating:
            raise ValueError(f"The loss must be floating point, but '{loss.name}' is {loss.dtype.name}.")
        trainable = loss.graph.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES)
        var_list = list(var_list) if isinstance(var_list, Iterator | Set | ValuesView) else var_list
        variables = trainable if var_list is None else tf.nest.flatten(var_list)
        if not variables:
            raise ValueError("No variables to optimize. What should be learned must be a tf.Variable.")
        return list(zip(tf.gradients(loss, variables, grad_loss), variables))

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, tf.Variable]],
        global_step: tf.Variable | None = None,
        name: str | None = None,
    ) -> tf.Operation:
        """An op that updates each variable from its gradient, and then adds 1 to `global_step`."""
        pairs = [(grad, variable) for grad, variable in grads_and_vars if grad is not None]
        if not pairs:
            raise ValueError("No gradients provided for any variable. minigraph.debug.why_none(loss, v) says why.")
        variables = [variable for _, variable in pairs]
        if not all(isinstance(variable, tf.Variable) for variable in variables):
            raise TypeError(f"Each pair must be (gradient, variable), but the second halves are {variables}.")
        if not hasattr(self, "_slots"):
            raise TypeError(f"{type(self).__name__}.__init__ must call super().__init__().")
        graph = variables[0].graph
        with graph.as_default():
            self._create_slots(variables)
            with tf.name_scope(name, self._name) as scope:
                self._prepare()
                updates = [self._update(grad, variable) for grad, variable in pairs]
                train = self._finish(updates, scope if global_step is None else "update")
                if global_step is not None:
                    with tf.control_dependencies([train]):
                        train = tf.assign_add(global_step, 1, name=scope).op
        graph.add_to_collection(tf.GraphKeys.TRAIN_OP, train)
        return train

    def _update(self, grad: Any, variable: tf.Variable) -> Any:
        with tf.name_scope("update_" + variable.op.name):
            if isinstance(grad, tf.IndexedSlices):
                update = self._apply_sparse(grad, variable)
            else:
                update = self._apply_dense(tf.convert_to_tensor(grad), variable)
            if variable.constraint is None:
                return update
            with tf.control_dependencies([update]):
                return variable.assign(variable.constraint(variable.as_tensor()))

    def _apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> Any:
        slots = Slots({name: self._slots[name][var].read_for_update() for name in self.slot_starts})
        step = self.step(grad, slots)
        writes = [self._slots[name][var].assign(value) for name, value in slots.items()]
        return tf.group(var.assign_sub(step), writes)

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> Any:
        """The same step, on only the rows that have a gradient."""
        if type(self).step is Optimizer.step:
            return self._apply_dense(tf.convert_to_tensor(grad), var)
        rows, values = summed_by_row(grad)
        slots = Slots({name: tf.gather(self._slots[name][var].read_for_update(), rows) for name in self.slot_starts})
        step = self.step(values, slots)
        writes = [tf.scatter_update(self._slots[name][var], rows, value) for name, value in slots.items()]
        return tf.group(tf.scatter_sub(var, rows, step), writes)

    def _prepare(self) -> None:
        """Build whatever all the variables' updates share."""

    def _finish(self, update_ops: list[Any], name_scope: str) -> tf.Operation:
        return tf.group(update_ops, name=name_scope)

    # Slots: an optimizer's own variables, each in the shape of a variable that it trains

    def _create_slots(self, var_list: list[tf.Variable]) -> None:
        for variable in var_list:
            for name, start in self.slot_starts.items():
                self._zeros_slot(variable, name, self._name, start)

    def _zeros_slot(self, var: tf.Variable, slot_name: str, op_name: str, start: float = 0.0) -> tf.Variable:
        slots = self._slots.setdefault(slot_name, {})
        if var not in slots:
            with tf.name_scope(None):
                slots[var] = tf.Variable(
                    lambda: tf.fill(tf.shape(var), tf.constant(start, var.dtype)),
                    trainable=False,
                    validate_shape=var.shape.is_fully_defined(),
                    name=tf.get_variable_scope().full_name(f"{var.op.name}/{op_name}"),
                )
        return slots[var]

    def get_slot(self, var: tf.Variable, name: str) -> tf.Variable | None:
        return self._slots.get(name, {}).get(var)

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    def variables(self) -> list[tf.Variable]:
        """The optimizer's own variables in the default graph."""
        own = [slot for slots in self._slots.values() for slot in slots.values()]
        return sorted((slot for slot in own if slot.graph is tf.get_default_graph()), key=lambda slot: slot.name)

    def get_name(self) -> str:
        return self._name


def summed_by_row(grad: tf.IndexedSlices) -> tuple[tf.Tensor, tf.Tensor]:
    """The distinct rows of a sparse gradient, and the gradient of each. A row named twice gets the sum."""
    rows, places = tf.unique(grad.indices)
    return rows, tf.unsorted_segment_sum(grad.values, places, tf.size(rows))


def settings(like: tf.Tensor, **values: Any) -> list[tf.Tensor]:
    """Numbers, tensors or functions that give one, each as a named tensor of the dtype of `like`."""
    tensors = [tf.convert_to_tensor(value() if callable(value) else value, name=key) for key, value in values.items()]
    return [tf.cast(tensor, like.dtype) for tensor in tensors]
