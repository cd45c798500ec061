"""Which calls are needed, and which of their results get a statement. All others are folded into their one user."""

from collections.abc import Iterable

from minigraph.core.graph.opdef import Spec
from minigraph.core.ops.state import VariableOpDef
from minigraph.core.run.transfers import COPY, EXPORT
from minigraph.debug.listing.calls import ALIAS, APPEND, CARRY, RETURN, UNTIL, Call, Value
from minigraph.debug.naming.names import Names

_TAKE_ANY = (ALIAS, APPEND, CARRY, UNTIL, RETURN)  # they end a block, and may hold an expression from any part of it


def needed_by(roots: Iterable[Call]) -> set[Call]:
    found, unvisited = set[Call](), list(roots)
    while unvisited:
        call = unvisited.pop()
        if call not in found:
            found.add(call)
            unvisited += [maker for value in call.inputs for maker in value.makers] + call.needs
            unvisited += [call.within] if call.within else []
    return found


def has_effect(call: Call) -> bool:
    return call.definition.stateful and call.definition not in (COPY, EXPORT)


def with_statements(calls: list[Call], names: Names, values: dict[Spec, Value]) -> set[Value]:
    for call in calls:
        for value in call.inputs:
            value.users.append(call)
    made = [value for call in calls for value in call.outputs]
    chosen = {value for value in made if _stands_alone(value, names)}
    # A gradient and its forward value are shown together, or else neither is.
    for gradient in made:
        if gradient.gradient_of:
            _, x = gradient.gradient_of
            forward = values.get(x)
            is_captured = x.op.block and x in x.op.block.source
            if forward and not is_captured and not chosen.isdisjoint([gradient, forward]):
                chosen.update([gradient, forward])
    return chosen


def _stands_alone(value: Value, names: Names) -> bool:
    maker = value.makers[0]
    if value.needs_name or len(value.makers) > 1 or len(value.users) != 1 or maker.returns_list or has_effect(maker):
        return True
    if isinstance(maker.definition, VariableOpDef) or (value.tensor is not None and names.is_chosen(value.tensor)):
        return True
    (user,) = value.users
    is_trivial = value.wish == "error" or user.definition in _TAKE_ANY
    return user.within is not maker.within or not (user.section == maker.section or is_trivial)
