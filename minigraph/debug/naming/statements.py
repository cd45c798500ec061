"""The statement of the user's source that built an op, and what it says about names."""

import ast
import linecache
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from minigraph.core.graph.graph import Operation

OURS = ("minigraph", "optim", "tensorflow")

Function = ast.FunctionDef | None  # None at the top of a file


class Statement(NamedTuple):
    file: str
    lines: range
    targets: tuple[str, ...] = ()  # the names that it gives to what it builds
    callers_targets: tuple[str, ...] = ()  # if a function returns that, the name that each call gives it, in turn
    reads: tuple[str, ...] = ()
    signatures: tuple[tuple[str, ...], ...] = ()  # the parameters of its lambdas, and of the function around it

    @property
    def text(self) -> str:
        lines = [linecache.getline(self.file, line).strip() for line in self.lines]
        return "".join(f"{line}{' ' * (not line.endswith(('(', '[')))}" for line in lines if line[:1] != "#").strip()


def statement_of(op: Operation) -> Statement:
    """It may be several lines long."""
    file, line, _ = op.origin
    return _statements(file, "".join(linecache.getlines(file))).get(line) or Statement(file, range(line, line + 1))


@lru_cache(maxsize=32)
def _statements(file: str, source: str) -> dict[int, Statement]:
    """Each line's statement. An item of a dict counts as one, if it has lines of its own."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has already warned about any bad escape
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # the file was edited after it ran
        return {}
    imports = {
        (alias.asname or alias.name).partition(".")[0]: getattr(node, "module", None) or alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    simple = list(_simple_statements(tree, None))
    callers = _callers_targets(tree, simple, imports)
    found = {}

    def record(node: ast.stmt | ast.expr, targets: list[str], value: ast.expr | None, function: Function) -> None:
        lines, parts = range(node.lineno, (node.end_lineno or node.lineno) + 1), list(ast.walk(node))
        reads = [_spelt(part) for part in parts if isinstance(getattr(part, "ctx", None), ast.Load)]
        reads += targets * isinstance(node, ast.AugAssign)
        functions: list[Any] = [part for part in parts[::-1] if isinstance(part, ast.Lambda)]
        functions += [function] if function else []
        signatures = tuple(tuple(arg.arg for arg in f.args.args if arg.arg != "self") for f in functions)
        named = all(targets) and value is not None and _is_built_here(value, imports)
        names = (tuple(targets), callers.get(node, ())) if named else ((), ())
        found.update(dict.fromkeys(lines, Statement(file, lines, *names, tuple(reads), signatures)))
        if isinstance(value, ast.Dict) and len({item.lineno for item in value.values}) == len(value.values):
            for key, item in zip(value.keys, value.values):
                record(item, [f"{targets[0]}_{key.value!s}" if isinstance(key, ast.Constant) else ""], item, function)

    for node, function in simple:
        record(node, _targets(node, function), getattr(node, "value", None), function)
    return found


def _simple_statements(parent: ast.AST, function: Function) -> Iterator[tuple[ast.stmt, Function]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return | ast.Expr):
            yield node, function
        elif not isinstance(node, ast.expr):
            yield from _simple_statements(node, node if isinstance(node, ast.FunctionDef) else function)


def _targets(node: ast.stmt, function: Function) -> list[str]:
    if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        return [_spelt(part) for part in getattr(target, "elts", None) or [target]]
    return [f"{function.name}_out" if isinstance(node, ast.Return) and function else ""]


def _callers_targets(
    tree: ast.AST, simple: list[tuple[ast.stmt, Function]], imports: dict[str, str]
) -> dict[ast.AST, tuple[str, ...]]:
    """After `h1 = layer(x)` and `h2 = layer(h1)`, the statement that builds layer's result has the names h1 and h2.

    The order of the calls is only clear if each is such an assignment, and all are in one function.
    """
    calls = [_spelt(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call) and _root(node) not in imports]
    sites: dict[str, list[tuple[list[str], Function]]] = defaultdict(list)
    bodies: dict[Function, list[ast.stmt]] = defaultdict(list)
    for node, function in simple:
        bodies[function].append(node)
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call) and _root(node.value) not in imports:
            sites[_spelt(node.value.func)].append((_targets(node, function), function))
    found: dict[ast.AST, tuple[str, ...]] = {}
    for function, body in bodies.items():
        returns = [node for node in body if isinstance(node, ast.Return)]
        uses = sites[function.name] if function and len(returns) == 1 else []
        if function and len(uses) == calls.count(function.name) and len({caller for _, caller in uses}) == 1:
            result = returns[0].value
            makers = [node for node in body if isinstance(result, ast.Name) and _targets(node, None) == [result.id]]
            if all(len(targets) == 1 and targets[0] for targets, _ in uses):
                found[makers[-1] if makers else returns[0]] = tuple(targets[0] for targets, _ in uses)
    return found


def _spelt(node: ast.AST) -> str:
    """W for `W` and `self.W`, and weights_h1 for `weights["h1"]`."""
    if isinstance(node, ast.Subscript):
        return _spelt(node.value) + (f"_{node.slice.value!s}" if isinstance(node.slice, ast.Constant) else "")
    name = node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
    return name.strip("_")


def _root(call: ast.Call) -> str:
    """tf for tf.nn.relu(...)."""
    node = call.func
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_built_here(value: ast.expr, imports: dict[str, str]) -> bool:
    """In `h = layer(tf.reshape(...))` the reshape is not h: the user's own function builds the result."""
    if isinstance(value, ast.Tuple):
        return all(isinstance(item, ast.Call | ast.BinOp) and _is_built_here(item, imports) for item in value.elts)
    if not isinstance(value, ast.Call):
        return not isinstance(value, ast.Dict | ast.List)
    root = _root(value)
    return (
        imports[root].startswith(OURS) if root in imports else isinstance(value.func, ast.Attribute) and root != "self"
    )
