"""tensordot and einsum. Each moves the summed axes together, so that a matmul can do the work."""

import math
import re
from string import ascii_letters
from typing import Any

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Operand, Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import multiply
from minigraph.core.ops.basic import constant
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import rank, reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import constant_value
from minigraph.ops.array.joining import concat
from minigraph.ops.array.shaping import expand_dims, transpose
from minigraph.ops.helpers.composing import known_rank, like, sizes_of
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.indexing.gathering import gather, unique
from minigraph.ops.math.matmul import matmul
from minigraph.ops.math.reductions import reduce_prod, reduce_sum


def _transposed(x: Tensor, order: list[int]) -> Tensor:
    return x if order == sorted(order) else transpose(x, order)


def _reshaped(x: Tensor, sizes: list[Any]) -> Tensor:
    return x if tuple(sizes) == x.dims else reshape(x, sizes)


def _as_matrix(x: Tensor, summed: list[int], summed_first: bool) -> tuple[Tensor, Any]:
    """`x` with its free axes made into one and its summed axes into another, and the sizes of the free ones."""
    step = -1 if summed_first else 1
    if x.dims is None:
        last = constant(summed, "int32") % rank(x)
        rest = unique(concat([last, creation.range(rank(x))], 0)).y[len(summed) :]
        groups = [rest, last][::step]
        counts: list[Any] = [reduce_prod(gather(shape(x), group)) for group in groups]
        return reshape(transpose(x, concat(groups, 0)), counts), gather(shape(x), rest)
    summed = [dims.positive_axis(axis, len(x.dims)) for axis in summed]
    free, sizes = [axis for axis in range(len(x.dims)) if axis not in summed], sizes_of(x)
    first, second = [free, summed][::step]
    counts = [math.prod(sizes[axis] for axis in group) for group in (first, second)]
    return _reshaped(_transposed(x, first + second), counts), [sizes[axis] for axis in free]


def _axis_lists(axes: TensorLike) -> list[list[int]]:
    if isinstance(axes, Operand):
        axes = constant_value(axes)
        if axes is None:
            raise NotImplementedError("minigraph's tensordot needs axes that are known before the run.")
    if isinstance(axes, int | np.integer | np.ndarray) and np.ndim(axes) == 0:
        require(axes >= 0, "The number of axes to sum over cannot be negative.")
        return [list(range(-axes, 0)), list(range(axes))]
    lists = [np.ravel(side).tolist() for side in axes]
    require(len(lists) == 2 and len(lists[0]) == len(lists[1]), "axes must be a number, or two lists of one length.")
    return lists


def tensordot(a: TensorLike, b: TensorLike, axes: TensorLike, name: str | None = None) -> Tensor:
    """Sum products over the last `axes` axes of a and the first of b, or over two lists of axes."""
    with name_scope(name, "Tensordot", [a, b]) as scope:
        x = convert_to_tensor(a, name="a")
        y, (x_axes, y_axes) = like(x, b, "b"), _axis_lists(axes)
        with counted_as("tensordot", x, y):
            (left, rows), (right, columns) = _as_matrix(x, x_axes, False), _as_matrix(y, y_axes, True)
            if x.dims is None or y.dims is None:
                sizes = concat([convert_to_tensor(part, "int32") for part in (rows, columns)], 0)
            else:
                sizes = rows + columns
            return reshape(matmul(left, right), sizes, scope)


def _parse(equation: str, ranks: list[int]) -> tuple[list[str], str]:
    """A letter for each axis of each input, and the letters of the result."""
    parts = re.fullmatch(r"([a-zA-Z,.]*)(?:->([a-zA-Z.]*))?", equation.replace(" ", ""))
    if parts is None:
        raise ValueError(f"The equation {equation!r} is not of the form 'ij,jk->ik'.")
    terms, result = parts[1].split(","), parts[2]
    require(len(terms) == len(ranks), f"The equation {equation!r} has {len(terms)} inputs, but got {len(ranks)}.")
    spare = "".join(letter for letter in ascii_letters if letter not in equation)
    hidden = [max(rank - len(term) + 3, 0) if "..." in term else 0 for term, rank in zip(terms, ranks)]
    batch = spare[: max(hidden)]
    terms = [term.replace("...", batch[len(batch) - count :]) for term, count in zip(terms, hidden)]
    letters = "".join(terms)
    if result is None:
        result = "..." + "".join(sorted(c for c in letters if letters.count(c) == 1 and c not in batch))
    result = result.replace("...", batch)
    for term, axis_count in zip(terms, ranks):
        require(len(term) == axis_count and "." not in term, f"{term!r} does not fit an input of rank {axis_count}.")
    for term in [*terms, result]:
        require(len(set(term)) == len(term), f"{term!r} repeats a letter. For a diagonal use tf.matrix_diag_part.")
    require(set(result) <= set(letters), f"The result {result!r} has a letter that no input has.")
    return terms, result


def _contracted(x: Tensor, x_term: str, y: Tensor, y_term: str, needed: str) -> tuple[Tensor, str]:
    """The product of two tensors, summed over the letters that they share and that are not needed later."""
    shared = sorted(set(x_term) & set(y_term))
    batch, summed = [c for c in shared if c in needed], [c for c in shared if c not in needed]
    rows, columns = sorted(set(x_term) - set(y_term)), sorted(set(y_term) - set(x_term))
    x = _transposed(x, [x_term.index(c) for c in batch + rows + summed])
    y = _transposed(y, [y_term.index(c) for c in batch + summed + columns])
    term, start = "".join(batch + rows + columns), len(batch)
    if not summed:
        for _ in columns:
            x = expand_dims(x, -1)
        for _ in rows:
            y = expand_dims(y, start)
        return multiply(x, y), term
    x_sizes, x_cut, y_cut = sizes_of(x), start + len(rows), start + len(summed)
    height, depth = math.prod(x_sizes[start:x_cut]), math.prod(x_sizes[x_cut:])
    x = _reshaped(x, [*x_sizes[:start], height, depth])
    y_sizes = sizes_of(y)
    y = _reshaped(y, [*y_sizes[:start], depth, math.prod(y_sizes[y_cut:])])
    return _reshaped(matmul(x, y), x_sizes[:x_cut] + y_sizes[y_cut:]), term


def einsum(equation: str, *inputs: TensorLike, name: str | None = None) -> Tensor:
    """Sums of products, written with a letter for each axis: "ij,jk->ik" is a matrix product."""
    with name_scope(name, "einsum", inputs):
        tensors = [convert_to_tensor(value) for value in inputs]
        terms, result = _parse(equation, [known_rank(x, "tf.einsum") for x in tensors])
        x, term = tensors[0], terms[0]
        for place in range(1, len(terms)):
            x, term = _contracted(x, term, tensors[place], terms[place], "".join([result, *terms[place + 1 :]]))
        if left_over := [axis for axis, letter in enumerate(term) if letter not in result]:
            x = reduce_sum(x, left_over)
        kept = [letter for letter in term if letter in result]
        return _transposed(x, [kept.index(letter) for letter in result])
