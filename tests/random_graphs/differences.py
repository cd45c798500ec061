"""Comparing what minigraph and TensorFlow made of a script, and finding where each difference arises."""

import ast
import re
from typing import NamedTuple

import numpy as np

from minigraph.core.graph import dims

TOLERANCE = {"float16": 2e-2, "float32": 1e-4, "float64": 1e-9}


class Difference(NamedTuple):
    kind: str
    place: str  # the call that gave different results, the op that was refused, or the uses of a gradient's input
    detail: str


def refused(part):
    return "refused" in part


def same_values(ours, theirs, dtypes):
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False
    if ours.dtype.kind != "f":
        return np.array_equal(ours, theirs)
    tolerance = max(TOLERANCE.get(dtype, 0) for dtype in [*dtypes, ours.dtype.name])
    scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
    return np.allclose(ours.astype(float), theirs.astype(float), tolerance, tolerance * float(scale), equal_nan=True)


class Statements:
    """A script's top-level statements, by the name that each defines."""

    def __init__(self, source):
        self.text, self.uses = {}, {}
        for node in ast.parse(source).body:
            name = node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.targets[0])
            self.text[name] = ast.unparse(getattr(node, "value", node))
            self.uses[name] = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} & self.text.keys()

    def place(self, result):
        """A result's own call, then what it takes: `tf.sort(t1) <- tf.unique(x0)`."""
        name = result.split("[")[0]
        return " <- ".join(self.text.get(each, each) for each in [name, *sorted(self.uses.get(name, set()) - {name})])

    def after(self, result):
        """The names that depend on a result, with its own."""
        found = {result.split("[")[0]}
        for name, uses in self.uses.items():
            found |= {name} if uses & found else set()
        return found


def _refused_at(refusal):
    """The node that a refusal names, and the functions that it came from."""
    node = re.search(r"node ([\w/]+)|(?:for|operation|Cannot \w+) '([\w/]+)'", refusal["message"])
    return f"{node[1] or node[2] if node else ''} in {refusal['calls']}"


def _refusals(stage, ours, theirs):
    if refused(ours) and refused(theirs):
        if ours["refused"] != theirs["refused"]:
            kind = f"{stage}: {ours['refused']} for {theirs['refused']}"
            yield Difference(kind, _refused_at(theirs), theirs["message"])
    elif refused(ours):
        yield Difference(f"{stage}: only minigraph refuses", _refused_at(ours), ours["message"])
    else:
        yield Difference(f"{stage}: only TensorFlow refuses", _refused_at(theirs), theirs["message"])


def _first_on_each_path(statements, names, difference):
    """A result that depends on one which differs is not compared, as it inherits the difference."""
    inherits = set()
    for name in names:
        if name.split("[")[0] not in inherits and (found := difference(name)):
            yield Difference(found[0], statements.place(name), found[1])
            inherits |= statements.after(name)


def _static(statements, ours, theirs):
    def difference(name):
        (our_dtype, our_shape), (dtype, shape) = ours.get(name, (None, None)), theirs[name]
        our_shape, shape = (None if sizes is None else tuple(sizes) for sizes in (our_shape, shape))
        if our_dtype != dtype or not dims.compatible(our_shape, shape):
            return "static dtype or shape", f"{our_dtype} {our_shape}, not {dtype} {shape}"
        if dims.merge(our_shape, shape) != our_shape:
            lost = "the rank" if our_shape is None else {n for m, n in zip(our_shape, shape) if m is None} - {None}
            return "static shape: minigraph knows less", f"{our_shape}, not {shape}: lost {lost}"
        return ("static shape: minigraph knows more", f"{our_shape}, not {shape}") if our_shape != shape else None

    return _first_on_each_path(statements, theirs, difference)


def _values(statements, ours, theirs, dtypes):
    def difference(name):
        if not same_values(ours[name], theirs[name], dtypes):
            return "value", f"{name}: {ours[name]!r}, not {theirs[name]!r}"
        return None

    return _first_on_each_path(statements, theirs, difference)


def _gradients(statements, ours, theirs, dtypes):
    for name in sorted({*ours, *theirs}):
        mine, other = ours.get(name), theirs.get(name)
        if mine is None or other is None or not same_values(mine, other, dtypes):
            zeros = (mine is None or other is None) and not np.any(other if mine is None else mine)
            uses = "; ".join(text for user, text in statements.text.items() if user in statements.after(name))
            yield Difference(
                "gradient: None for zeros" if zeros else "gradient", uses, f"{name}: {mine!r}, not {other!r}"
            )


def compare(source, ours, theirs):
    """Each way in which two outcomes differ."""
    if refused(ours) and refused(theirs) and "built" not in theirs:  # TensorFlow built it, but could not start it
        yield Difference("one refuses while building, the other while running", _refused_at(ours), ours["message"])
        return
    if refused(ours) and refused(theirs) and ours["built"] != theirs["built"]:
        ours, theirs = (ours, {}) if ours["built"] < theirs["built"] else ({}, theirs)
    if refused(ours) != refused(theirs):
        refusal, other = (ours, theirs) if refused(ours) else (theirs, ours)
        if other and refused(other["runs"][0]):
            yield Difference(
                "one refuses while building, the other while running", _refused_at(refusal), refusal["message"]
            )
            return
    if refused(ours) or refused(theirs):
        yield from _refusals("build", ours, theirs)
        return
    statements, dtypes = Statements(source), re.findall(r"float\d\d", source)
    yield from _static(statements, ours["static"], theirs["static"])
    stages = [("run", *pair) for pair in zip(ours["runs"], theirs["runs"])]
    stages += [("run", ours["effects"], theirs["effects"]), ("gradient", ours["gradients"], theirs["gradients"])]
    for stage, mine, other in stages:
        if refused(mine) or refused(other):
            found = list(_refusals(stage, mine, other))
        else:
            found = list((_values if stage == "run" else _gradients)(statements, mine, other, dtypes))
        yield from found
        if found or refused(ours["runs"][0]):
            return
