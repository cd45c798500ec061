"""Sharing variables by name: `get_variable` makes a variable the first time, and finds it again under `reuse`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import signature
from typing import Any

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.dims import as_dims
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.scopes import get_default_graph, graph_of, name_scope
from minigraph.variables.initializers import glorot_uniform_initializer, zeros_initializer
from minigraph.variables.scope_names import ScopeNames
from minigraph.variables.variable import Variable

AUTO_REUSE = "AUTO_REUSE"  # make the variable if it is missing, and share it otherwise


@dataclass(eq=False)
class VariableScope:
    """A prefix for variables' names, and the defaults for variables made under it."""

    reuse: Any = False
    name: str = ""
    initializer: Any = None
    regularizer: Callable[[Tensor], Tensor | None] | None = None
    dtype: Any = dtypes.float32
    constraint: Callable[[Tensor], Tensor] | None = None
    original_name_scope: str = ""

    def reuse_variables(self) -> None:
        self.reuse = True

    def set_initializer(self, initializer: Any) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: Callable[[Tensor], Tensor | None] | None) -> None:
        self.regularizer = regularizer

    def get_collection(self, name: str) -> list[Any]:
        return get_default_graph().get_collection(name, self.name + "/")

    def global_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def trainable_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def full_name(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


@dataclass
class _Store:
    """What one graph remembers about its scopes."""

    root: VariableScope = field(default_factory=VariableScope)
    variables: dict[str, Variable] = field(default_factory=dict)
    scope_names: ScopeNames = field(default_factory=ScopeNames)


def _store() -> _Store:
    return get_default_graph().extra(_Store)


def get_variable_scope() -> VariableScope:
    return get_default_graph().context.variable_scope or _store().root


def _refuse(**options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise NotImplementedError(f"minigraph does not have {name}.")


@contextmanager
def variable_scope(
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    values: Iterable[Any] | None = None,
    initializer: Any = None,
    regularizer: Callable[[Tensor], Tensor | None] | None = None,
    caching_device: Any = None,
    partitioner: None = None,
    custom_getter: None = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Callable[[Tensor], Tensor] | None = None,
    auxiliary_name_scope: bool = True,
) -> Iterator[VariableScope]:
    """Open a scope inside the current one, or go back into a scope object. It opens a name scope for ops as well."""
    _refuse(partitioner=partitioner, custom_getter=custom_getter)
    if not isinstance(name_or_scope, str | VariableScope) and (name_or_scope is not None or default_name is None):
        raise TypeError("tf.variable_scope needs a name, a scope or a default_name.")
    if name_or_scope is None and reuse:
        raise ValueError("reuse=True needs the name of the scope to reuse.")
    graph = graph_of(values or ())
    with graph.as_default():
        scope_names, outer = _store().scope_names, get_variable_scope()
        if isinstance(name_or_scope, VariableScope):
            scope, op_name = replace(name_or_scope), name_or_scope.name.rpartition("/")[2]
        elif name_or_scope is None:
            op_name = default_name or ""
            scope = replace(outer, name=scope_names.unused(outer.full_name(op_name)))
        else:
            scope, op_name = replace(outer, name=outer.full_name(name_or_scope)), name_or_scope
        given = {"initializer": initializer, "regularizer": regularizer, "dtype": dtype, "constraint": constraint}
        vars(scope).update({key: value for key, value in given.items() if value is not None})
        scope.reuse = reuse or scope.reuse

        again = isinstance(name_or_scope, VariableScope)
        names = graph.name_scope(op_name) if op_name and auxiliary_name_scope else nullcontext(graph.context.scope)
        with scope_names.opened(scope.name, again), names as prefix, graph.context.changed(variable_scope=scope):
            if not again:
                scope.original_name_scope = prefix
            yield scope


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Callable[[Tensor], Tensor | None] | None = None,
    trainable: bool | None = None,
    collections: Iterable[str] | None = None,
    caching_device: Any = None,
    partitioner: None = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: None = None,
    constraint: Callable[[Tensor], Tensor] | None = None,
    synchronization: Any = None,
    aggregation: Any = None,
) -> Variable:
    """The variable of this name in the current variable scope: a new one, or under `reuse` the one made earlier."""
    _refuse(partitioner=partitioner, custom_getter=custom_getter)
    graph, store, scope = get_default_graph(), _store(), get_variable_scope()
    name, sizes = scope.full_name(name), as_dims(shape)
    is_value = initializer is not None and not callable(initializer)
    if name in store.variables:
        return _shared(store.variables[name], scope, sizes, dtype or (None if is_value else scope.dtype))
    if scope.reuse and scope.reuse != AUTO_REUSE:
        raise ValueError(
            f"Variable {name} does not exist, or was not created with tf.get_variable(), so it cannot be reused. "
            "To make it when it is missing, open the scope with reuse=tf.AUTO_REUSE."
        )

    if is_value and sizes is not None:
        raise ValueError(f"The initializer of {name} is a value, which has a shape already. Leave out `shape`.")
    if not is_value:
        dtype = dtypes.as_dtype(dtype or scope.dtype)
        initializer = _first_value(name, sizes, dtype, scope.initializer if initializer is None else initializer)
    with graph.name_scope(None):  # a variable's name ignores name scopes
        variable = store.variables[name] = Variable(
            initializer,
            trainable,
            collections,
            validate_shape,
            name=name,
            dtype=dtype,
            constraint=constraint or scope.constraint,
        )
        if regularizer := regularizer or scope.regularizer:
            with graph.control_dependencies(None), name_scope(name + "/Regularizer/"):
                penalty = regularizer(variable)  # type: ignore[arg-type]
            if penalty is not None:
                graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, penalty)
    return variable


def _first_value(name: str, sizes: dims.Dims, dtype: dtypes.DType, initializer: Any) -> Any:
    if initializer is None:
        initializer = glorot_uniform_initializer if dtype.is_floating else zeros_initializer
    initializer = initializer() if isinstance(initializer, type) else initializer
    if not callable(initializer) or (sizes is None and not signature(initializer).parameters):
        return initializer
    if not dims.is_full(sizes):
        raise ValueError(f"The shape of the new variable {name} must be fully known, but it is {dims.show(sizes)}.")
    extra = {"partition_info": None} if "partition_info" in signature(initializer).parameters else {}
    return partial(initializer, list(sizes), dtype=dtype, **extra)


def _shared(variable: Variable, scope: VariableScope, sizes: dims.Dims, dtype: Any) -> Variable:
    first_made = f"\n  first built at {variable.op.origin.quoted()}"
    if not scope.reuse:
        raise ValueError(
            f"Variable {variable.op.name} already exists.{first_made}\nTo share it, open the variable scope with "
            "reuse=True or reuse=tf.AUTO_REUSE. If you ran a notebook cell again, call tf.reset_default_graph() first."
        )
    wanted = dtypes.as_dtype(dtype or variable.dtype)
    if not dims.compatible(sizes, variable.dims) or wanted is not variable.dtype.base_dtype:
        raise ValueError(
            f"Cannot share variable {variable.op.name} as {wanted.name} {dims.show(sizes)}: "
            f"it is {variable.graph_element.summary()}.{first_made}"
        )
    return variable
