"""TensorFlow's ways to give an op, or a whole function, a gradient rule of one's own."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from importlib import import_module
from typing import Any

from minigraph.core.autodiff import carries_gradient, listed
from minigraph.core.graph import hooks, nest
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Operand, Operation
from minigraph.core.graph.scopes import graph_of
from minigraph.core.ops.rules import require
from minigraph.ops.array.basic import identity_n
from minigraph.ops.array.creation import zeros_like

Rule = Callable[..., Any]
_REGISTERED: dict[str, Rule] = {}


def _built_in(name: str) -> Rule | None:
    definition = import_module("minigraph.ops.registry").OPS.get(name)  # which is slow to load
    return definition.gradient if definition else None


class RegisterGradient:
    """A decorator that names a rule(op, *grads), for `graph.gradient_override_map({"Relu": name})` to use."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError(f'Give the rule a name, as in @tf.RegisterGradient("MyRule"), not {op_type!r}.')
        self._name = op_type

    def __call__(self, f: Rule) -> Rule:
        if self._name in _REGISTERED or _built_in(self._name):
            raise KeyError(f"There is already a gradient rule named {self._name!r}. Give this one another name.")
        _REGISTERED[self._name] = f
        return f


def _with_zeros(op: Operation, grads: Any) -> list[Any]:
    """A user's rule gets zeros for an output that the loss does not use."""
    return [zeros_like(y) if grad is None and carries_gradient(y) else grad for y, grad in zip(op.outputs, grads)]


@dataclass
class NamedRule:
    """It is looked up only when it is needed, so it may be registered after the op is built."""

    name: str

    def __call__(self, op: Operation, *grads: Any) -> Any:
        rule = _REGISTERED.get(self.name) or _built_in(self.name)
        if rule is None:
            raise LookupError(
                f"'{op.name}' is to use the gradient rule {self.name!r}, but there is none of that name.\n"
                f"  built at {op.origin.quoted()}\nDefine it with @tf.RegisterGradient({self.name!r})."
            )
        found = rule(op, *_with_zeros(op, grads))
        return [] if found is None else found


hooks.rule_named = NamedRule


@dataclass
class CustomRule:
    """The rule of the op that ends a custom_gradient. That op takes the results, the arguments and the variables."""

    grad_fn: Rule
    results: int
    variables: list[Any]
    inside: set[Operation] = field(repr=False)  # the ops that the function built
    name = "CustomGradient"

    def __call__(self, op: Operation, *grads: Any) -> Any:
        incoming, arguments = (
            _with_zeros(op, grads[: self.results]),
            len(op.inputs) - self.results - len(self.variables),
        )
        of_variables: Any = []
        if self.variables:
            found, of_variables = self.grad_fn(*incoming, variables=self.variables)
            require(len(of_variables) == len(self.variables), "A custom gradient must give one for each variable.")
        else:
            found = self.grad_fn(*incoming)
        found = nest.flatten(found)
        problem = f"gives {len(found)} gradients for {arguments} arguments.\n  built at {op.origin.quoted()}"
        require(len(found) == arguments, f"A custom gradient {problem}")
        parts = zip([*found, *listed(of_variables)], op.inputs[self.results :])
        return [None] * self.results + [
            grad if grad is None or isinstance(grad, Operand) else convert_to_tensor(grad, x.dtype) for grad, x in parts
        ]


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator for a function that returns (y, grad_fn). The gradient of its arguments is then grad_fn(dL/dy).

    If it uses trainable variables, grad_fn also takes `variables`, and returns (arguments' gradients, variables').
    """

    @wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        require(not kwargs, "In graph mode, a function with a custom gradient takes no keyword arguments.")
        graph = graph_of(args)
        with graph.as_default():
            arguments, first_new = [convert_to_tensor(x) for x in args], len(graph.ops)
            returned = f(*arguments)
            if not (isinstance(returned, tuple | list) and len(returned) == 2 and callable(returned[1])):
                raise TypeError(f"{f.__name__} has a custom gradient, so it must return (result, grad_fn).")
            result, grad_fn = returned
            inside, results = set(graph.ops[first_new:]), [convert_to_tensor(y) for y in nest.flatten(result)]
            variables = _variables_behind(results, arguments, inside)
            parameters = inspect.signature(grad_fn).parameters.values()
            if variables and not any(p.name == "variables" or p.kind is p.VAR_KEYWORD for p in parameters):
                names = ", ".join(variable.name for variable in variables)
                raise TypeError(f"{f.__name__} uses {names}, so its grad_fn needs the argument variables=None.")
            outputs = identity_n([*results, *arguments, *variables])
        outputs[0].op.gradient = CustomRule(grad_fn, len(results), variables, inside)
        return nest.pack(result, outputs)

    return decorated


def _variables_behind(results: list[Any], arguments: list[Any], inside: set[Operation]) -> list[Any]:
    seen, unvisited = set(arguments), list(results)
    found = set()
    while unvisited:
        if (tensor := unvisited.pop()) not in seen:
            seen.add(tensor)
            block = tensor.op.block
            if not (block and block.source.get(tensor) in arguments):
                found.add(tensor.variable)
            unvisited += tensor.op.inputs if tensor.op in inside and not tensor.variable else []
    return [v for v in graph_of(results).get_collection(GraphKeys.TRAINABLE_VARIABLES) if v.op in found]
