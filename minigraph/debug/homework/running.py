"""Running a sheet's function one statement at a time, so that one which fails or is wrong can be put right."""

import ast
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any

Scope = dict[str, Any]


_COMPOUND = (ast.For, ast.While, ast.If)


class Unusable(Exception):
    """The sheet cannot be run to its end."""


class _Break(Exception):
    pass


def header(node: ast.stmt) -> str:
    return ast.unparse(node).partition("\n")[0] if isinstance(node, _COMPOUND) else ""


def headers_in(function: ast.FunctionDef) -> set[str]:
    return {header(node) for node in ast.walk(function) if isinstance(node, _COMPOUND)}


def assigned(statement: ast.AST) -> set[str]:
    """The names that it assigns to, or assigns into."""
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
            names.add(getattr(node.value if isinstance(node, ast.Subscript) else node, "id", ""))
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(".at") and node.args:  # np.add.at
            names.add(getattr(node.args[0], "id", ""))
    return names


def compiled(statements: Sequence[ast.stmt], file: str) -> CodeType:
    return compile(ast.fix_missing_locations(ast.Module(list(statements), [])), file, "exec", dont_inherit=True)


class Runner:
    """It follows the sheet's own branches and loops. One that the student has added is one statement.

    A stretch is the statements between two of those.
    """

    def __init__(self, function: ast.FunctionDef, headers: set[str], file: str) -> None:
        self.function, self.file = function, file
        self.blocks: dict[int, list[ast.stmt | list[ast.stmt]]] = {}
        self.numbers: dict[int, int] = {}  # of each stretch, by its id
        self.headers: list[str] = []  # in order
        self._split(function.body, headers)

    def _split(self, body: list[ast.stmt], headers: set[str]) -> None:
        parts = self.blocks[id(body)] = [self._new_stretch()]
        for node in body:
            if isinstance(node, _COMPOUND) and header(node) in headers:
                self.headers.append(header(node))
                self._split(node.body, headers)
                self._split(node.orelse, headers)
                parts += [node, self._new_stretch()]
            elif not isinstance(node, ast.Return) and isinstance(stretch := parts[-1], list):
                stretch.append(node)

    def _new_stretch(self) -> Any:
        stretch: list[ast.stmt] = []
        self.numbers[id(stretch)] = len(self.numbers)
        return stretch

    def stretches(self, scope: Scope, body: list[ast.stmt] | None = None) -> Iterator[tuple[int, list[ast.stmt]]]:
        """In the order that they run. The caller runs each before it asks for the next."""
        for part in self.blocks[id(self.function.body if body is None else body)]:
            if isinstance(part, list):
                if any(isinstance(node, ast.Break) for node in part):
                    raise _Break
                yield self.numbers[id(part)], part
            elif isinstance(part, ast.If):
                yield from self.stretches(scope, part.body if self._value(part.test, scope) else part.orelse)
            else:
                yield from self._turns(part, scope)

    def _turns(self, loop: Any, scope: Scope) -> Iterator[tuple[int, list[ast.stmt]]]:
        try:
            if isinstance(loop, ast.For):
                for turn in self._value(loop.iter, scope):
                    scope[ast.unparse(loop.target)] = turn
                    yield from self.stretches(scope, loop.body)
            while isinstance(loop, ast.While) and self._value(loop.test, scope):
                yield from self.stretches(scope, loop.body)
        except _Break:
            return

    def _value(self, expression: ast.expr, scope: Scope) -> Any:
        try:
            return eval(compile(ast.Expression(expression), self.file, "eval"), scope)
        except Exception as error:
            raise Unusable(f"Line {expression.lineno} fails: {type(error).__name__}: {error}") from None
