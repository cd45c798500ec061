"""Checking a student's sheet against its solution, gradient by gradient.

After each gradient the right value is put in its place, so that the next is judged on its own formula alone.
"""

import ast
import inspect
import io
import os
import re
import textwrap
import traceback
import warnings
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.opdef import Array
from minigraph.debug.homework.key import Key, unsealed
from minigraph.debug.homework.mistakes import Attempt, agree, copies, first_wrong_part, likely_mistake
from minigraph.debug.homework.numbers import other_feeds, other_variables
from minigraph.debug.homework.running import Runner, Scope, Unusable, assigned, compiled, headers_in
from minigraph.debug.text.values import escaped, printable

_FRESH_TRIALS = 2


@dataclass
class Mark:
    name: str
    status: str = "right"  # or "wrong", "blank" or "error"
    line: int | None = None
    mistake: str | None = None  # such as "transpose" or "sign"
    message: str = ""


@dataclass(repr=False)
class Grade:
    """True if every gradient is right."""

    marks: list[Mark] = field(default_factory=list)
    problem: str = ""  # with the file as a whole

    def __bool__(self) -> bool:
        return bool(self.marks) and self.score == len(self.marks)

    @property
    def score(self) -> int:
        return sum(mark.status == "right" for mark in self.marks)

    def as_dict(self) -> dict[str, Any]:
        totals = {"passed": bool(self), "score": self.score, "out_of": len(self.marks), "problem": self.problem}
        return totals | {"gradients": [asdict(mark) for mark in self.marks]}

    def __repr__(self) -> str:
        marks = [mark for mark in self.marks if mark.message or mark.status == "right"]
        width = max((len(mark.name) for mark in marks), default=0)
        places = [f"line {mark.line}: " * bool(mark.message and mark.line) for mark in marks]
        rows = [f"{mark.status:<6} {mark.name:<{width}}  {place}{mark.message}" for mark, place in zip(marks, places)]
        total = [f"{self.score} of {len(self.marks)} gradients are right."] * bool(self.marks)
        return printable("\n".join(escaped(row.rstrip()) for row in [*rows, self.problem, *total] if row))


def grade(sheet: str | os.PathLike[str] | Callable[..., Any], solution: str | os.PathLike[str] | None = None) -> Grade:
    """Check a file that `minigraph homework` wrote or, in a notebook, its `backprop` function. This runs its code.

    The key comes from the sheet itself unless a `solution` file is given, which a student cannot have changed.
    """
    key = None
    try:
        with redirect_stdout(io.StringIO()), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            key = _key_in(_read(solution)) if solution else None
            if callable(sheet):
                file, (lines, first) = sheet.__code__.co_filename, inspect.getsourcelines(sheet)
                tree = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first - 1)
                key = key or _unsealed(sheet.__globals__.get("GRADER_KEY"))
                home, known = solution or sheet.__globals__.get("__file__", "backprop.py"), sheet.__globals__
            else:
                file, home, known = os.fspath(sheet), solution or sheet, {}
                key = key or _key_in(_read(sheet))
                tree = _parsed(_read(sheet), file)
            return _Grader(key, tree, file, os.fspath(home), known).grade()
    except Unusable as problem:
        return Grade([Mark(name, "error") for name in key.blanks] if key else [], str(problem))


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise Unusable(f"Cannot open {path}: {error.strerror}.") from None


def _key_in(source: bytes) -> Key:
    """Found without parsing, so that a sheet with a syntax error still has a score."""
    found = re.search(rb"""[\r\n]GRADER_KEY = \(?\s*["']{3}(.*?)["']{3}""", source, re.DOTALL)
    if not found and b"\0" in source:
        raise Unusable("This file is not UTF-8 text, so Python cannot read it. Save it as UTF-8.")
    return _unsealed(found and found[1].decode(errors="replace"))


def _unsealed(text: object) -> Key:
    if not isinstance(text, str):
        raise Unusable("There is no GRADER_KEY. A sheet from `minigraph homework` has one at its end: copy it back.")
    try:
        return unsealed(text)
    except ValueError as error:
        raise Unusable(str(error)) from None


def _parsed(source: bytes, file: str) -> ast.Module:
    try:
        compile(source, file, "exec", dont_inherit=True)  # which finds more than parsing does
    except SyntaxError as error:
        raise Unusable(
            f"Python cannot read line {error.lineno or 1}: {error.msg}.   {(error.text or '').strip()}"
        ) from None
    except ValueError as error:
        raise Unusable(f"Python cannot read this file: {error}.") from None
    return ast.parse(source)


def _function_in(tree: ast.Module) -> ast.FunctionDef:
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    found = [function for function in functions if function.name == "backprop" or len(tree.body) == 1]
    if not found:
        raise Unusable("There is no function called backprop.")
    return found[-1]


class _Right(NamedTuple):
    value: Array
    parts: list[Array]  # which add up to it
    noise: float  # a value this much smaller than the gradients that it came from may be only their rounding


class _Grader:
    def __init__(self, key: Key, tree: ast.Module, file: str, home: str, known: Scope) -> None:
        self.key, self.tree, self.file, self.home, self.known = key, tree, file, home, known
        self.model = ast.parse(key.solution)
        headers = headers_in(_function_in(self.model))
        self.teacher = Runner(_function_in(self.model), headers, "<solution>")
        self.student = Runner(_function_in(tree), headers, file)
        self.marks = {name: Mark(name) for name in key.blanks}
        self.batch_size: int | None = None
        if self.student.headers != self.teacher.headers:
            raise Unusable(
                f"Keep each of the sheet's own branches and loops, in order: {'   '.join(self.teacher.headers)}"
            )

    def grade(self) -> Grade:
        start, rng = self._solutions_scope(), np.random.default_rng()
        feeds, variables = start["FEEDS"], start["VARIABLES"]
        self.batch_size = next((len(array) for array in feeds.values() if np.ndim(array) and len(array) > 1), None)
        trials = [other_feeds(feeds, rng) | other_variables(variables, rng) for _ in range(_FRESH_TRIALS)]
        for inputs in [*trials, feeds | variables]:
            inputs = {name: x.astype(np.float64) if x.dtype.kind == "f" else x for name, x in inputs.items()}
            self._check(inputs, self._right_values(inputs))
        grade = Grade(list(self.marks.values()))
        kept = {ast.unparse(node) for node in ast.walk(self.student.function) if isinstance(node, ast.stmt)}
        if not grade and (lost := [statement for statement in self.key.given if statement not in kept]):
            grade.problem = f"A line that came with the sheet has changed, which may be the cause. It was: {lost[0]}"
        return grade

    def _solutions_scope(self) -> Scope:
        scope: Scope = {"__name__": "solution", "__file__": self.home}
        try:
            exec(compile(self.model, "<solution>", "exec"), scope)
        except OSError as error:
            raise Unusable(f"Cannot open {error.filename}, which came with the sheet. Keep it beside it.") from None
        return scope

    def _right_values(self, inputs: Scope) -> dict[int, deque[dict[str, _Right]]]:
        """For each stretch, and each time that it runs, the gradients that it assigns."""
        scope = self._solutions_scope() | inputs
        values: dict[int, deque[dict[str, _Right]]] = defaultdict(deque)
        for number, stretch in self.teacher.stretches(scope):
            rights: dict[str, _Right] = {}
            for statement in stretch:
                reads = _reads([statement])
                before = {x: np.array(scope[x], np.float64) for x in reads if x.startswith("d_") and x in scope}
                exec(compiled([statement], "<solution>"), scope)
                for name in assigned(statement) & self.marks.keys():
                    value, earlier = np.array(scope[name], np.float64), rights.get(name)
                    parts = [value]
                    if name in before and before[name].shape == value.shape:
                        parts = [*(earlier.parts if earlier else [before[name]]), value - before[name]]
                    noise = 1e-6 * max((np.abs(x).max(initial=0) for x in before.values()), default=0)
                    rights[name] = _Right(value, parts, max(noise, earlier.noise if earlier else 0))
            values[number].append(rights)
        return values

    def _check(self, inputs: Scope, values: dict[int, deque[dict[str, _Right]]]) -> None:
        scope: Scope = self.known | self._solutions_scope() | {"__name__": "sheet"}
        if failure := self._run([node for node in self.tree.body if node is not self.student.function], scope):
            raise Unusable(f"Line {failure[0]} fails: {failure[1]}")
        scope |= {name: array.copy() for name, array in inputs.items()}
        for number, stretch in self.student.stretches(scope):
            self._check_stretch(stretch, scope, values[number].popleft() if values[number] else {})

    def _check_stretch(self, stretch: list[ast.stmt], scope: Scope, rights: dict[str, _Right]) -> None:
        places = {name: [at for at, node in enumerate(stretch) if name in assigned(node)] for name in rights}
        for name in [name for name in rights if not places[name]]:
            self._blame(Mark(name, "blank", None, None, "No line works it out where the sheet had its blank."))
            scope[name] = rights[name].value.copy()
        before: dict[str, Scope] = {}
        failures: dict[str, tuple[int, str]] = {}
        unowned = None  # a failure in a line of working, which the next gradient may pay for
        for at, statement in enumerate(stretch):
            names = [name for name in rights if at in places[name]]
            before |= {
                name: copies(scope, [stretch[each] for each in places[name]]) for name in names if name not in before
            }
            failure = self._run([statement], scope)
            if failure and unowned and "NameError" in failure[1]:
                failure = unowned
            if failure:
                unowned = None if names else failure
                failures |= {name: failure for name in names if name not in failures}
            for name in [name for name in names if at == places[name][-1]]:
                statements = [stretch[each] for each in places[name]]
                known = copies(scope, statements) | {
                    x: before[name][x] for x in _reads(statements) & before[name].keys()
                }
                value, (right, parts, noise) = None if name in failures else scope.get(name), rights[name]
                if np.abs(right).max(initial=0) < noise and agree(value, right, noise):
                    value = right  # both are zero but for rounding
                self._judge(Attempt(name, statements, known, value, right, parts), failures.get(name))
                self._undo_damage(name, statements, scope, before[name], stretch[at + 1 :])
                scope[name] = right.copy()
        if unowned and not rights:
            raise Unusable(f"Line {unowned[0]} fails: {unowned[1]}")

    def _run(self, statements: list[ast.stmt], scope: Scope) -> tuple[int, str] | None:
        """The student's line and the error, if there is one."""
        try:
            exec(compiled(statements, self.file), scope)
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.file]
            text = re.sub(r"matmul: .*\(size (\d+) is different from (\d+)\)", _MISMATCH, str(error))
            return lines[-1] or 0 if lines else statements[0].lineno, f"{type(error).__name__}: {text.rstrip('. ')}."
        return None

    def _judge(self, attempt: Attempt, failure: tuple[int, str] | None) -> None:
        name, statements, value = attempt.name, attempt.statements, attempt.value
        if self.marks[name].status != "right" or (not failure and agree(value, attempt.right)):
            self.marks[name].line = self.marks[name].line or statements[-1].lineno
            return
        blanks = [node for each in statements for node in ast.walk(each) if ast.unparse(node).endswith("= ...")]
        if blanks:
            self._blame(Mark(name, "blank", getattr(blanks[0], "lineno", None), None, "It is still blank."))
            return
        attempt = first_wrong_part(attempt)
        statements, value = attempt.statements, attempt.value
        kind, advice = likely_mistake(attempt, self.batch_size) or (None, "")
        if failure:
            self._blame(Mark(name, "error", failure[0], kind, f"{failure[1]} {advice}".rstrip()))
            return
        if not isinstance(value, np.ndarray | np.generic | float | int | list):
            advice = f"It is a {type(value).__name__}, and should be an array."
        elif np.shape(np.asarray(value, object)) != attempt.right.shape:
            shapes = dims.show(np.shape(np.asarray(value, object))), dims.show(attempt.right.shape)
            kind, advice = kind or "shape", "Its shape is {}, and should be {}. ".format(*shapes) + advice
        elif not any(isinstance(attempt.scope.get(x), np.ndarray) for x in _reads(statements)) and not kind:
            kind, advice = (
                "numbers",
                "It is the same whatever the inputs are, and the grader tries others. Write a formula.",
            )
        advice = advice or "Its shape is right, but not its numbers. Differentiate that step of the forward pass again."
        self._blame(Mark(name, "wrong", statements[-1].lineno, kind, advice.strip()))

    def _undo_damage(self, name: str, own: list[ast.stmt], scope: Scope, before: Scope, later: list[ast.stmt]) -> None:
        """After `d_x = d_y`, `d_x += …` changes d_y too. That matters if anything still needs d_y."""
        for other in _reads(own) - {name}:
            old, new = before.get(other), scope.get(other)
            if isinstance(old, np.ndarray) and new is scope.get(name) and not agree(new, old.astype(np.float64)):
                scope[other] = old.copy()
                if other in _reads(later) or other in _reads(self.student.function.body[-1:]):
                    message = f"It changes {other} as well, because they are one array. Start from {other}.copy()."
                    self._blame(Mark(name, "wrong", own[-1].lineno, "shared array", message))

    def _blame(self, mark: Mark) -> None:
        if self.marks[mark.name].status == "right":
            self.marks[mark.name] = mark


_MISMATCH = r"in a matrix product, \2 columns meet \1 rows"


def _reads(statements: list[ast.stmt]) -> set[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    added_to = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    return {
        node.id for node in nodes if isinstance(node, ast.Name) and (isinstance(node.ctx, ast.Load) or node in added_to)
    }
