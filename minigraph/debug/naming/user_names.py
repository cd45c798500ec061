"""What the user calls each tensor. A graph does not know, so look in the running program and in its source."""

import linecache
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from types import FrameType
from typing import Any

import numpy as np

from minigraph.control_flow.block import ARGUMENT, Block, blocks_of
from minigraph.core.graph.graph import Graph, Operand, Operation, Tensor
from minigraph.core.graph.origin import Origin
from minigraph.core.ops.basic import IDENTITY
from minigraph.debug.naming.statements import OURS, Statement, loop_variables, statement_at, statement_of
from minigraph.variables.variable import Variable

_MOST_ITEMS = 500  # looked at in one list, dict or object; a longer one is data
_MOST_VISITS = 50_000
_DEEPEST = 4  # as in model.layers[0].W

Path = tuple[str | int, ...]  # ("weights", "h1") for weights["h1"]


def behind(tensor: Tensor) -> Tensor:
    """For a read of a variable, the variable's own tensor. Any other tensor stands for itself."""
    is_read = tensor.variable and tensor.op.definition is IDENTITY
    return tensor.variable.outputs[0] if is_read else tensor


def user_frames() -> Iterator[FrameType]:
    """Innermost first, as far as the script's own top level. Whatever started the script is not the user's."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if not str(frame.f_globals.get("__name__")).startswith(("minigraph.", "optim.", "bdb", "pdb", "cmd")):
            yield frame
            if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") == "__main__":
                return
        frame = frame.f_back


def scopes() -> Iterator[dict[str, Any]]:
    """The names in each of those frames."""
    for frame in user_frames():
        yield {name: x for name, x in {**frame.f_globals, **frame.f_locals}.items() if str(name)[:1] != "_"}


def held_names() -> dict[Tensor, list[Path]]:
    """The ways to reach each tensor from the frames on the stack, shortest first. It runs none of the user's code."""
    cells = [file for file, entry in list(linecache.cache.items()) if len(entry) == 4 and entry[1] is None]
    everywhere = {"Out"}.union(*map(loop_variables, cells))  # Out is where IPython keeps each cell's result
    roots: list[tuple[Path, Any]] = []
    for frame, scope in zip(user_frames(), scopes()):
        file = frame.f_code.co_filename
        of_globals = (everywhere | loop_variables(file)).difference(frame.f_code.co_varnames)
        passed_over = of_globals | loop_variables(file, frame.f_code.co_name)
        roots += [((name,), x) for name, x in scope.items() if name not in passed_over]
    queue: deque[tuple[Path, Any]] = deque(roots)
    found: dict[Tensor, list[Path]] = defaultdict(list)
    seen: set[int] = set()
    while queue:
        path, value = queue.popleft()
        if issubclass(type(value), Operand):
            found[getattr(value, "graph_element", value)].append(path)
        elif id(value) not in seen and len(path) < _DEEPEST and len(seen) + len(queue) < _MOST_VISITS:
            seen.add(id(value))
            queue += [((*path, key), item) for key, item in islice(_parts(value), _MOST_ITEMS)]
    return dict(found)


def is_users_object(value: Any) -> bool:
    return str(type(value).__module__).partition(".")[0] not in ("builtins", "abc", "IPython", "ipykernel", *OURS)


def _parts(value: Any) -> Iterator[tuple[str | int, Any]]:
    kind = type(value)
    if issubclass(kind, dict):
        yield from [(key, item) for key, item in islice(dict.items(value), _MOST_ITEMS) if type(key) in (str, int)]
    elif kind is tuple and [issubclass(type(item), Variable) for item in value[:3]] == [False, True]:
        yield 0, value[0]  # a pair from compute_gradients; grads_and_vars_3_1 is no name for a variable
    elif kind in (list, tuple) or (issubclass(kind, tuple) and hasattr(kind, "_fields")):
        yield from zip(getattr(kind, "_fields", range(_MOST_ITEMS)), value)
    elif is_users_object(value):
        with suppress(AttributeError):
            yield from [(f".{key}", item) for key, item in list(object.__getattribute__(value, "__dict__").items())]


def written_names(graph: Graph) -> dict[Tensor, str]:
    """The target of the assignment that built each tensor, for those that were the statement's result."""
    forward = [op for op in graph.ops if not op.step and op.definition is not ARGUMENT]
    statements = {origin: statement_at(origin) for origin in {op.origin for op in forward}}
    # A statement with a lambda or a comprehension calls itself, which hides its real callers.
    hidden = {each for origin, each in statements.items() if origin.caller and statement_at(origin.caller) == each}
    built: dict[tuple[Statement, Origin | None], list[Operation]] = defaultdict(list)
    for op in forward:
        statement = statements[op.origin]
        built[statement, None if statement in hidden else op.origin.caller].append(op)
    names: dict[Tensor, str] = {}
    seeds = {seed.op for whole in {op.step.whole for op in graph.ops if op.step} for _, seed in whole.seeds}
    for (statement, caller), ops in built.items():
        if not seeds.isdisjoint(ops):  # its result is a gradient op, and those are named after their tensors
            continue
        used = {tensor.op for op in ops for tensor in op.inputs}
        used.update(earlier for op in ops for earlier in op.control_inputs)
        again = _feeds_itself(statement, [op.type for op in ops])
        ends = [op for op in ops if op not in used or (again and op.type == ops[-1].type)]
        ends = [op for op in ends if not op.name.endswith("/Assign") and op.block is ops[-1].block]
        ends = [op for op in ends if op.type == ops[-1].type or not op.name.endswith("/read")]
        results = [behind(tensor) for op in ends for tensor in _declared_outputs(op)]
        for targets in (statement.targets, _callers_targets(statement, caller)):
            if targets and len(results) % len(targets) == 0 and ops[-1].outputs:
                names.update((result, target) for result, target in zip(results, cycle(targets)) if target)
    return names


def _callers_targets(statement: Statement, caller: Origin | None) -> tuple[str, ...]:
    """After `h1 = layer(x)`, what layer returns is h1."""
    if not (statement.result_of and statement.targets and caller):
        return ()
    above = statement_at(caller)
    function, targets = above.call
    if not function or statement.result_of not in (function, "__call__", "call"):
        return ()
    return _callers_targets(above._replace(targets=targets), caller.caller) or targets


def layer_names(tensors: list[Tensor]) -> list[str] | None:
    """For what one line built each time that its function was called: the name scopes, or the callers' targets."""
    if len({tensor.op.origin[:2] for tensor in tensors}) > 1:
        return None
    callers = [tensor.op.origin.caller for tensor in tensors]
    options = list(zip(*[tensor.op.name.split("/")[:-1] for tensor in tensors]))
    options = [words for words in options if len({re.sub(r"_\d+$", "", word) for word in words}) == len(words)]
    while all(callers):
        options.append(tuple("_".join(statement_at(caller).call[1]) for caller in callers if caller))
        callers = [caller and caller.caller for caller in callers]
    return next((list(words) for words in options if all(words) and len(set(words)) == len(words)), None)


def _feeds_itself(statement: Statement, types: list[str]) -> bool:
    """Might the statement have run again on its own result, as `h = f(h)` does, or the last line of a layer?"""
    period = types.index(types[-1]) + 1
    repeats = period > 1 and types == types[:period] * (len(types) // period)
    if repeats and statement.signatures:
        return True
    return not set(statement.targets).isdisjoint(statement.reads)


def _declared_outputs(op: Operation) -> list[Tensor]:
    """Without those that a branch or loop gained later, to save values for its gradient."""
    if not blocks_of(op):
        return op.outputs
    return op.outputs[: len(op.definition.infer(*op.inputs, **op.attrs))]  # type: ignore[arg-type]


def parameter_names(block: Block) -> dict[Tensor, str]:
    """What the function that built a loop's body calls its arguments."""
    for op in block.graph.ops[block.parameters[0].op.id : block.owner.id]:
        if op.block is block and not set(op.inputs).isdisjoint(block.parameters):
            for signature in statement_of(op).signatures:
                if len(signature) == len(block.parameters):
                    return dict(zip(block.parameters, signature))
    return {}


def data_name(constant: Operation, scopes: list[dict[str, Any]]) -> str | None:
    """In `x_train * W`, a constant is made of x_train. It is the name in that statement that has the same numbers."""
    array = constant.attrs["value"]
    for name in statement_of(constant).reads:
        value = next((scope[name] for scope in scopes if name in scope), None)
        if type(value) in (list, tuple, np.ndarray, float):
            with suppress(TypeError, ValueError, OverflowError):
                if np.array_equal(np.asarray(value, array.dtype), array) and array.dtype.kind == "f":
                    return name
    return None
