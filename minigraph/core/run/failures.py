"""What to tell the user when a feed or a run goes wrong."""

import re
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..graph import dims, dtypes, errors, hooks
from ..graph.build import spec_of
from ..graph.graph import Operation, Tensor
from ..graph.opdef import Spec
from ..graph.operators import NoValueYet
from ..ops.state import Cell

_FROM_PYTHON = {
    MemoryError: errors.ResourceExhaustedError,
    StopIteration: errors.OutOfRangeError,
    NotImplementedError: errors.UnimplementedError,
    ValueError: errors.InvalidArgumentError,
    TypeError: errors.InvalidArgumentError,
}


def explained(error: Exception, op: Operation, inputs: Sequence[Any]) -> BaseException:
    """A kernel's exception as TensorFlow's type of error, with the op, its inputs and the user's line."""
    if isinstance(error, errors.OpError) or type(error).__name__ == "BdbQuit":
        return error
    own_code = hooks.runs_users_code(op)
    default = errors.UnknownError if op.type == "PyFunc" else errors.InvalidArgumentError
    kind = next((ours for theirs, ours in _FROM_PYTHON.items() if isinstance(error, theirs)), default)
    specs = [_spec(value) for value in inputs]
    problem = f"{type(error).__name__}: {error}" if own_code else _ask_shape_rule(op, specs) or str(error)
    lines = [f"Cannot run '{op.name}' ({op.type}): {problem.strip().rstrip('.')}."]
    if len(specs) == len(op.inputs) > 0:
        lines.append(
            "  inputs: " + ", ".join(f"'{tensor.name}' {spec.summary()}" for tensor, spec in zip(op.inputs, specs))
        )
    lines.append(f"  built {'for the gradient of the op ' if op.step else ''}at {op.origin.quoted()}")
    if "shape" in problem or "matrix" in problem:
        lines.append("Check the shapes that you feed. Placeholders with a shape catch such mistakes sooner.")
    failure = kind(None, op, "\n".join(lines))
    failure.__cause__ = error if own_code else None  # the traceback of the user's own function is worth seeing
    return failure


def _spec(value: Any) -> Spec:
    if isinstance(value, Cell):
        return Spec(value.op.outputs[0].dtype, value.shape)
    return spec_of(np.asarray(value)) if isinstance(value, np.ndarray | np.generic) else Spec(dtypes.variant, None)


def _ask_shape_rule(op: Operation, specs: list[Spec]) -> str | None:
    """Now that the real shapes are known, the shape rule can usually say more than NumPy did."""
    try:
        op.definition.infer(*specs, **op.attrs)
    except ValueError as mismatch:
        return str(mismatch)
    except Exception:
        return None
    return None


def missing_feed(op: Operation, unused_feeds: Collection[Tensor]) -> errors.OpError:
    cure = "Add it to the feed_dict: sess.run(..., feed_dict={placeholder: value})."
    for fed in unused_feeds:
        if fed.op.definition is op.definition and _looks_rebuilt(op, fed.op):
            cure = (
                f"The feed_dict has '{fed.op.name}', another placeholder that the same code built. Was a notebook cell "
                "run twice? Run all the cells that build the graph again, in order, after tf.reset_default_graph()."
            )
    return errors.InvalidArgumentError(
        None,
        op,
        f"You must feed a value for placeholder tensor '{op.name}', of {op.outputs[0].summary()}: this run needs it.\n"
        f"  built at {op.origin.quoted()}\n{cure}",
    )


def _looks_rebuilt(op: Operation, other: Operation) -> bool:
    """Did the same assignment build both? A cell that is run again may have a new file name, so compare the text."""
    return op.origin.source == other.origin.source and bool(re.match(r"[\w, ]+=", op.origin.source))


def write_to_fed_variable(variable: Operation, write: Operation) -> errors.OpError:
    return errors.InvalidArgumentError(
        None,
        write,
        f"Cannot run '{write.name}' ({write.type}): the variable '{variable.name}' is fed, "
        f"so this run cannot change it.\n  built at {write.origin.quoted()}",
    )


def wrong_shape(tensor: Tensor, shape: Any) -> ValueError:
    wanted = tensor.dims or ()
    cure = "Reshape the value, or write None in the placeholder's shape for a size that varies."
    if len(shape) == len(wanted) - 1 and dims.compatible((*shape, 1), wanted):
        cure = "Make it a column: np.reshape(value, (-1, 1))."
    elif len(shape) == len(wanted) - 1 and dims.compatible((1, *shape), wanted):
        cure = "One example still needs a batch axis: feed [value]."
    return ValueError(
        f"Cannot feed value of shape {shape} for Tensor '{tensor.name}', which has shape '{tensor.shape}'.\n"
        f"  built at {tensor.op.origin.quoted()}\n{cure}"
    )


def unfeedable(tensor: Tensor, value: Any, error: Exception) -> Exception:
    problem = f"It is not a rectangular array of {tensor.dtype.name}: {error}"
    if isinstance(error, NoValueYet):
        problem = "A feed is numbers, such as a list or a NumPy array, never a tensor. Feed what sess.run gives for it."
    elif hasattr(value, "toarray"):
        problem = "A sparse matrix has to be made dense first: feed value.toarray()."
    elif _is_lazy(value):
        problem = f"A {type(value).__name__} is not a list, and NumPy does not look inside it. Feed list(...) of it."
    elif isinstance(value, list | tuple) and value and _is_lazy(value[0]):
        problem = f"Each row is a {type(value[0]).__name__}, and NumPy does not look inside one. Make each a list(...)."
    return (TypeError if isinstance(error, TypeError | OverflowError) else ValueError)(
        f"Cannot feed {reprlib.repr(value)} to '{tensor.name}'. {problem}\n  built at {tensor.op.origin.quoted()}"
    )


def _is_lazy(value: Any) -> bool:
    """Such as a generator, or what map, zip and dict.values give. In Python 2, most of these were lists."""
    return isinstance(value, Iterable) and not (isinstance(value, Sequence | Mapping) or hasattr(value, "__array__"))


def already_used(tensor: Tensor) -> ValueError:
    return ValueError(
        f"Tensor '{tensor.name}' may not be fed: its constant value has already decided which ops were built.\n"
        f"  built at {tensor.op.origin.quoted()}\nMake it a tf.placeholder_with_default."
    )


def unfetchable(fetch: Any) -> TypeError:
    cure = "Fetch a tensor, an op, a variable or a name, or a list, tuple or dict of those."
    if fetch is None:
        cure = "Is it a gradient that is None, or the result of a function that returns nothing, or of running an op?"
    elif isinstance(fetch, np.ndarray | np.generic | float | int | bytes):
        cure = (
            "This is a result, not a tensor. After `cost = sess.run(cost)` the name no longer holds the tensor: "
            "give the result a name of its own, as in `cost_value = sess.run(cost)`."
        )
    return TypeError(f"Cannot fetch {reprlib.repr(fetch)}, of type {type(fetch).__name__}. {cure}")
