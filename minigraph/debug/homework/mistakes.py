"""Naming a mistake. Try small repairs on the student's own statements, and see which gives the right value."""

import ast
import copy
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph.opdef import Array
from minigraph.debug.homework.running import Scope, compiled

Repair = tuple[ast.AST, ast.AST, str, str]  # a node, what to put for it, the kind of mistake, and what to say

_MOST_TRIES = 600
_PRODUCTS = ("dot", "matmul")
_TRANSPOSE = "transpose", "Look at the transposes in its matrix product. Line up the shapes: (a, b) @ (b, c) is (a, c)."
_ORDER = "order", "Look at the order and the transposes in its matrix product: (a, b) @ (b, c) is (a, c)."
_SUM = "sum", "A sum is missing. A value that was broadcast was used many times, and each use adds to its gradient."
_SIGN = "sign", "A sign is wrong."
_FAN_OUT = (
    "fan-out",
    "It loses a part. A value that is used more than once gets the sum of its gradients: += and not =.",
)


class Attempt(NamedTuple):
    name: str
    statements: list[ast.stmt]  # from the first that assigns the name to the last
    scope: Scope  # before them
    value: Any  # None if they failed
    right: Array
    parts: list[Array]  # which add up to the right value


def agree(value: Any, right: Array, noise: float = 1e-12) -> bool:
    with suppress(TypeError, ValueError):
        value = np.asarray(value, np.float64)
        slack = 1e-4 * np.abs(right[np.isfinite(right)]).max(initial=0) + noise
        return value.shape == right.shape and np.allclose(value, right, 0, slack, equal_nan=True)
    return False


def first_wrong_part(attempt: Attempt) -> Attempt:
    """If the student has a statement for each part, as the sheet does, cut them short at the first that goes wrong."""
    earlier = len(attempt.parts) - len(attempt.statements)  # a loop's earlier turns are one more part
    for count in range(1, len(attempt.statements)) if earlier in (0, 1) else ():
        statements, parts = attempt.statements[:count], attempt.parts[: earlier + count]
        scope, right = copies(attempt.scope, statements), np.sum(parts, 0)
        try:
            exec(compiled(statements, "<part>"), scope)
        except (Exception, SystemExit):
            return attempt._replace(statements=statements, right=right, parts=parts)
        if not agree(scope[attempt.name], right):
            return Attempt(attempt.name, statements, attempt.scope, scope[attempt.name], right, parts)
    return attempt


def likely_mistake(attempt: Attempt, batch_size: int | None) -> tuple[str, str] | None:
    value, right = attempt.value, attempt.right
    factors = _factors(value, attempt.parts) if np.shape(value) == right.shape and value is not None else None
    whole = _factors(value, [right]) if factors is not None else None
    if whole is not None and np.isclose(whole[0], -1):
        return _SIGN
    for kind, message, result in _repaired(attempt):
        if agree(result, right):
            return kind, message
    if whole is not None and whole[0] and right.size > 1:
        return "factor", _factor_message(whole[0], batch_size)
    if factors is not None and len(factors) < right.size:
        off = factors[~np.isclose(factors, 1, 1e-3)]
        if off.size and np.allclose(off, 0, atol=1e-3):
            return _FAN_OUT
        if off.size and np.allclose(off, off[0], 1e-3):
            return "factor", f"In one of its parts: {_factor_message(off[0], batch_size).lower()}"
    if whole is not None and batch_size and np.isclose(abs(np.log(abs(whole[0]) or 1)), np.log(batch_size)):
        return "factor", _factor_message(whole[0], batch_size)
    return None


def _factors(value: Any, parts: list[Array]) -> Array | None:
    """How much of each part there is in the value, if it is made of them alone."""
    with suppress(TypeError, ValueError, np.linalg.LinAlgError):
        columns, value = np.stack([part.ravel() for part in parts], 1), np.asarray(value, np.float64).ravel()
        if np.isfinite(columns).all() and np.isfinite(value).all():
            factors = 1 + np.linalg.lstsq(columns, value - columns.sum(1))[0]  # a part that is zero counts as right
            return factors if agree(columns @ factors, value) else None
    return None


def _factor_message(factor: float, batch_size: int | None) -> str:
    way, sign = "large" if abs(factor) > 1 else "small", " Check its sign too." if factor < 0 else ""
    if batch_size and np.isclose(max(abs(factor), 1 / abs(factor)), batch_size, 1e-3):
        return f"It is too {way} by a factor of the batch size. Where does the forward pass take a mean?{sign}"
    return f"It is too {way} by a constant factor.{sign}"


def _repaired(attempt: Attempt) -> Iterator[tuple[str, str, Any]]:
    repairs = (repair for find in _REPAIRS for node in _nodes(attempt) for repair in find(node, attempt))
    for _, (old, new, kind, message) in zip(range(_MOST_TRIES), repairs):
        statements = copy.deepcopy(attempt.statements, {id(old): new})  # which swaps the one node
        scope = copies(attempt.scope, attempt.statements)
        with suppress(Exception, SystemExit):
            exec(compiled(statements, "<repair>"), scope)
            yield kind, message, scope.get(attempt.name)


def copies(scope: Scope, statements: list[ast.stmt]) -> Scope:
    """With its own copy of each array that the statements could change."""
    names = {node.id for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return scope | {name: scope[name].copy() for name in names if isinstance(scope.get(name), np.ndarray)}


def _nodes(attempt: Attempt) -> Iterator[ast.AST]:
    return (node for statement in attempt.statements for node in ast.walk(statement))


def _filled(template: str, *parts: ast.expr) -> ast.expr:
    return ast.parse(template.format(*(f"({ast.unparse(part)})" for part in parts)), mode="eval").body


def _fan_outs(node: ast.AST, attempt: Attempt) -> Iterator[Repair]:
    if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == attempt.name and len(attempt.parts) > 1:
        yield node.value, _filled(f"{attempt.name} + {{}}", node.value), *_FAN_OUT


def _products(node: ast.AST, attempt: Attempt) -> Iterator[Repair]:
    operands = []
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult | ast.Mult):
        operands = [node.left, node.right]
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _PRODUCTS:
        operands = [node.func.value, *node.args][-2:]
    if len(operands) != 2:
        return
    is_elementwise = isinstance(getattr(node, "op", None), ast.Mult)
    mixed_up = "product", "Look at the kind of product: @ multiplies matrices, and * multiplies element by element."
    for first, second, finding in [("{0}", "{1}", _TRANSPOSE), ("{1}", "{0}", _ORDER)]:
        for a, b in [("", ""), (".mT", ""), ("", ".mT"), (".mT", ".mT")]:
            yield node, _filled(f"{first}{a} @ {second}{b}", *operands), *(mixed_up if is_elementwise else finding)
    if not is_elementwise:
        yield node, _filled("{0} * {1}", *operands), *mixed_up


def _whole_formulas(node: ast.AST, attempt: Attempt) -> Iterator[Repair]:
    if isinstance(node, ast.Assign | ast.AugAssign):
        yield node.value, _filled("-{}", node.value), *_SIGN
        yield node.value, _filled("{}.mT", node.value), "transpose", "It is the transpose of what it should be."
        yield (
            node.value,
            _filled("{}.reshape(" + str(attempt.right.shape) + ")", node.value),
            "shape",
            "Only its shape needs to change.",
        )
        for axes in ("0", "1", "-1", "None", "(0, 1)", "(0, 1, 2)"):
            yield node.value, _filled(f"{{}}.sum({axes}).reshape({attempt.right.shape})", node.value), *_SUM


def _details(node: ast.AST, attempt: Attempt) -> Iterator[Repair]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        for template in ("{0} - {1}", "{0} + {1}", "{1} - {0}"):
            yield node, _filled(template, node.left, node.right), *_SIGN
    elif isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Sub):
        yield node, ast.AugAssign(node.target, ast.Add(), node.value), *_SIGN
    elif isinstance(node, ast.Attribute) and node.attr == "mean":
        message = "It is off by a factor such as the batch size: it takes a mean, where the uses of a value add up."
        yield node, ast.Attribute(node.value, "sum", ast.Load()), "factor", message
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "sum":
        summed = node.args[0] if ast.unparse(node.func) == "np.sum" and node.args else node.func.value
        for axis in ("0", "1", "-1", "0, keepdims=True", "-1, keepdims=True"):
            yield node, _filled(f"{{}}.sum({axis})", summed), "sum", "It sums over the wrong axis, or drops one."


def _saved_values(node: ast.AST, attempt: Attempt) -> Iterator[Repair]:
    """First one use of a name, and then all its uses."""
    if not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)):
        return
    used, is_gradient = node.id, node.id.startswith("d_")
    if not isinstance(attempt.scope.get(used), np.ndarray | np.generic) or used == attempt.name:
        return
    if is_gradient:
        finding = "gradient", f"It starts from the wrong gradient: not {used}. Which line of the forward pass uses it?"
    else:
        finding = "saved value", f"It uses the wrong saved value: not {used}. Look at that step of the forward pass."
    last = attempt.statements[-1]
    for other in reversed(attempt.scope):
        if other != used and isinstance(attempt.scope[other], np.ndarray) and other.startswith("d_") == is_gradient:
            yield node, ast.Name(other, ast.Load()), *finding
            if ast.unparse(last).count(used) > 1:
                everywhere = copy.deepcopy(last)
                for each in ast.walk(everywhere):
                    vars(each).update({"id": other} if getattr(each, "id", None) == used else {})
                yield last, everywhere, *finding


def _chain_rules(node: ast.AST, attempt: Attempt) -> Iterator[Repair]:
    if isinstance(node, ast.Assign | ast.AugAssign):
        message = "It is only this step's own slope. The chain rule multiplies that by the gradient that arrives."
        for other in reversed(attempt.scope):
            if other.startswith("d_") and other != attempt.name:
                yield node.value, _filled(f"{other} * {{}}", node.value), "chain rule", message


_REPAIRS: list[Callable[[ast.AST, Attempt], Iterator[Repair]]] = [
    _fan_outs,
    _products,
    _whole_formulas,
    _details,
    _saved_values,
    _chain_rules,
]
