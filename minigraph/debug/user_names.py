"""What the user calls each tensor. A graph does not know, so look in the running program and in its source."""

import ast
import linecache
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple

from minigraph.graph.graph import Graph
from minigraph.graph.operand import Operand
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.basic import IDENTITY

_MOST_ITEMS = 500  # looked at in one list, dict or object; a longer one is data
_MOST_VISITS = 50_000
_DEEPEST = 4  # as in model.layers[0].W
_OURS = ("minigraph", "optim", "tensorflow")

Path = tuple[str | int, ...]  # ("weights", "h1") for weights["h1"]


def behind(tensor: Tensor) -> Tensor:
    """For a read of a variable, the variable's own tensor. Any other tensor stands for itself."""
    op = tensor.op
    return op.inputs[0] if op.definition is IDENTITY and op.inputs[0].holds_cell else tensor


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(("minigraph.", "optim."))


# In the running program


def held_names() -> dict[Tensor, list[Path]]:
    """The ways to reach each tensor from the frames on the stack, shortest first. It runs none of the user's code."""
    queue: deque[tuple[Path, Any]] = deque()
    frame: FrameType | None = sys._getframe()
    while frame:
        if not is_ours(frame):
            scope = {**frame.f_globals, **frame.f_locals}
            queue += [((name,), value) for name, value in scope.items() if str(name)[:1] != "_"]
        frame = frame.f_back
    found: dict[Tensor, list[Path]] = defaultdict(list)
    seen = set()
    while queue:
        path, value = queue.popleft()
        if issubclass(type(value), Operand):
            found[getattr(value, "graph_element", value)].append(path)
        elif id(value) not in seen and len(path) < _DEEPEST and len(seen) + len(queue) < _MOST_VISITS:
            seen.add(id(value))
            queue += [((*path, key), item) for key, item in islice(_parts(value), _MOST_ITEMS)]
    return dict(found)


def _parts(value: Any) -> Iterator[tuple[str | int, Any]]:
    kind = type(value)
    if issubclass(kind, dict):
        yield from [(key, item) for key, item in islice(dict.items(value), _MOST_ITEMS) if type(key) in (str, int)]
    elif kind in (list, tuple) or (issubclass(kind, tuple) and hasattr(kind, "_fields")):
        yield from zip(getattr(kind, "_fields", range(_MOST_ITEMS)), value)
    elif str(kind.__module__).partition(".")[0] not in ("builtins", "abc", *_OURS):
        with suppress(AttributeError):
            yield from [(f".{key}", item) for key, item in list(object.__getattribute__(value, "__dict__").items())]


# In the source, for functions that have returned


class Statement(NamedTuple):
    file: str
    lines: range
    targets: tuple[str, ...] = ()  # the names that it gives to what it builds
    feeds_itself: bool = False  # as `h = f(h)` does, when it runs twice

    @property
    def text(self) -> str:
        lines = [linecache.getline(self.file, line).strip() for line in self.lines]
        return " ".join(line for line in lines if not line.startswith("#"))


def statement_of(op: Operation) -> Statement:
    """The statement, perhaps of several lines, that built the op."""
    file, line = op.origin
    return _parsed(file, "".join(linecache.getlines(file))).get(line) or Statement(file, range(line, line + 1))


def written_names(graph: Graph) -> dict[Tensor, str]:
    """The target of the assignment that built each tensor, for those that were the statement's result."""
    statements: dict[Any, Statement] = {}
    built: dict[Statement, list[Operation]] = defaultdict(list)
    for op in graph.ops:
        if not op.step and op.type != "Argument":
            if op.origin not in statements:
                statements[op.origin] = statement_of(op)
            built[statements[op.origin]].append(op)
    names = {}
    for statement, ops in built.items():
        used = {tensor.op for op in ops for tensor in op.inputs}
        used.update(earlier for op in ops for earlier in op.control_inputs)
        ends = [op for op in ops if op not in used or (statement.feeds_itself and op.type == ops[-1].type)]
        ends = [op for op in ends if not op.name.endswith("/Assign") and op.block is ops[-1].block]
        results = [behind(tensor) for op in ends for tensor in op.outputs]
        if statement.targets and len(results) % len(statement.targets) == 0 and ops[-1].outputs:
            names.update(zip(results, statement.targets * len(results)))
    return names


@lru_cache(maxsize=32)
def _parsed(file: str, source: str) -> dict[int, Statement]:
    """Each line's statement."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # the file was edited after it ran
        return {}
    imports = {
        (alias.asname or alias.name).partition(".")[0]: getattr(node, "module", None) or alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    found = {}

    def record(node: ast.stmt | ast.expr, targets: list[str], value: ast.expr | None) -> None:
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        used = {_spelt(part) for part in ast.walk(node) if isinstance(getattr(part, "ctx", None), ast.Load)}
        again = isinstance(node, ast.AugAssign) or not used.isdisjoint(targets)
        named = all(targets) and value is not None and _is_built_here(value, imports)
        found.update(dict.fromkeys(lines, Statement(file, lines, tuple(targets) if named else (), again)))
        if isinstance(value, ast.Dict) and len({item.lineno for item in value.values}) == len(value.values):
            for key, item in zip(value.keys, value.values):
                record(item, [f"{targets[0]}_{key.value!s}" if isinstance(key, ast.Constant) else ""], item)

    def visit(parent: ast.AST, function: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                record(node, [_spelt(part) for part in getattr(target, "elts", None) or [target]], node.value)
            elif isinstance(node, ast.Return):
                record(node, [f"{function}_out"], node.value)
            elif isinstance(node, ast.Expr):
                record(node, [""], None)
            elif not isinstance(node, ast.expr):
                visit(node, node.name if isinstance(node, ast.FunctionDef) else function)

    visit(tree, "")
    return found


def _spelt(node: ast.AST) -> str:
    """W for `W` and `self.W`, and weights_h1 for `weights["h1"]`."""
    if isinstance(node, ast.Subscript):
        return _spelt(node.value) + (f"_{node.slice.value!s}" if isinstance(node.slice, ast.Constant) else "")
    name = node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
    return name.strip("_")


def _is_built_here(value: ast.expr, imports: dict[str, str]) -> bool:
    """In `h = layer(tf.reshape(...))` the reshape is not h: the user's own function builds the result."""
    if not isinstance(value, ast.Call):
        return not isinstance(value, ast.Dict | ast.List)
    root = value.func
    while isinstance(root, ast.Attribute):
        root = root.value
    name = getattr(root, "id", "")
    return imports[name].startswith(_OURS) if name in imports else root is not value.func and name != "self"
