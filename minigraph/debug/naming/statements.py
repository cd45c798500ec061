"""The statement of the user's source that built an op, and what it says about names."""

import ast
import linecache
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from minigraph.core.graph.graph import Operation
from minigraph.core.graph.origin import Origin

OURS = ("minigraph", "optim", "tensorflow")

Function = ast.FunctionDef | None  # None at the top of a file


class Statement(NamedTuple):
    file: str
    lines: range
    targets: tuple[str, ...] = ()  # the names that it gives to what it builds
    result_of: str = ""  # the function that returns what it builds
    call: tuple[str, tuple[str, ...]] = ("", ())  # for `h = layer(x)`: layer, and h
    reads: tuple[str, ...] = ()
    signatures: tuple[tuple[str, ...], ...] = ()  # the parameters of its lambdas, and of the function around it

    @property
    def text(self) -> str:
        lines = [linecache.getline(self.file, line).strip() for line in self.lines]
        return "".join(f"{line}{' ' * (not line.endswith(('(', '[')))}" for line in lines if line[:1] != "#").strip()


def statement_of(op: Operation) -> Statement:
    """It may be several lines long."""
    return statement_at(op.origin)


def statement_at(origin: Origin) -> Statement:
    file, line, _ = origin
    return _statements(file, "".join(linecache.getlines(file))).get(line) or Statement(file, range(line, line + 1))


def users_lines(ops: Iterable[Operation]) -> set[tuple[str, int]]:
    """Every line of the statements that built these ops, and of those that called them."""
    origins = {op.origin for op in ops}
    while callers := {origin.caller for origin in origins if origin.caller} - origins:
        origins |= callers
    return {(origin.file, line) for origin in origins for line in statement_at(origin).lines}


def loop_variables(file: str, function: str = "<module>") -> set[str]:
    """The targets of a function's `for` loops. When a loop is over, they still hold its last item."""
    return _loop_variables("".join(linecache.getlines(file))).get(function, set())


@lru_cache(maxsize=256)
def _loop_variables(source: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    unvisited: list[tuple[ast.AST, str]] = [(_parsed(source), "<module>")]
    while unvisited:
        node, function = unvisited.pop()
        if isinstance(node, ast.For):
            found.setdefault(function, set()).update(part.id for part in ast.walk(node.target) if hasattr(part, "id"))
        inside = node.name if isinstance(node, ast.FunctionDef) else function
        unvisited += [(child, inside) for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    return found


def _parsed(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has already warned about any bad escape
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # the file was edited after it ran
        return ast.Module([], [])


@lru_cache(maxsize=32)
def _statements(file: str, source: str) -> dict[int, Statement]:
    """Each line's statement. An item of a dict counts as one, if it has lines of its own."""
    tree = _parsed(source)
    imports = {
        (alias.asname or alias.name).partition(".")[0]: getattr(node, "module", None) or alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    simple = list(_simple_statements(tree, None))
    results = _results(simple)
    starts = Counter(node.lineno for node, _ in simple)
    found = {}

    def record(node: ast.stmt | ast.expr, targets: list[str], value: ast.expr | None, function: Function) -> None:
        lines, parts = range(node.lineno, (node.end_lineno or node.lineno) + 1), list(ast.walk(node))
        reads = [_spelt(part) for part in parts if isinstance(getattr(part, "ctx", None), ast.Load)]
        reads += targets * isinstance(node, ast.AugAssign)
        functions: list[Any] = [part for part in parts[::-1] if isinstance(part, ast.Lambda)]
        functions += [function] if function else []
        signatures = tuple(tuple(arg.arg for arg in f.args.args if arg.arg != "self") for f in functions)
        named = any(targets) and value is not None and _is_built_here(value, imports)
        call = (_spelt(value.func), tuple(targets)) if isinstance(value, ast.Call) and all(targets) else ("", ())
        statement = Statement(
            file, lines, tuple(targets) * named, results.get(node, ""), call, tuple(reads), signatures
        )
        found.update(dict.fromkeys(lines, statement))
        if isinstance(value, ast.Dict) and len({item.lineno for item in value.values}) == len(value.values):
            for key, item in zip(value.keys, value.values):
                record(item, [f"{targets[0]}_{key.value!s}" if isinstance(key, ast.Constant) else ""], item, function)

    for node, function in simple:
        targets = _targets(node, function) if starts[node.lineno] == 1 else [""]  # an op knows only its line
        record(node, targets, getattr(node, "value", None), function)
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


def _results(simple: list[tuple[ast.stmt, Function]]) -> dict[ast.AST, str]:
    """The statements that build what a function returns, each with the function's name."""
    found: dict[ast.AST, str] = {}
    makers: dict[tuple[Function, str], ast.stmt] = {}
    for node, function in simple:
        if isinstance(node, ast.Return) and function:
            found[makers.get((function, getattr(node.value, "id", "")), node)] = function.name
        elif len(targets := _targets(node, None)) == 1 and targets[0]:
            makers[function, targets[0]] = node
    return found


def _spelt(node: ast.AST) -> str:
    """W for `W` and `self.W`, and weights_h1 for `weights["h1"]`."""
    if isinstance(node, ast.Subscript):
        return _spelt(node.value) + (f"_{node.slice.value!s}" if isinstance(node.slice, ast.Constant) else "")
    name = node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
    return name.lstrip("_")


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
