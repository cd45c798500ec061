"""What must hold of any graph. Each check takes a script's source, and raises AssertionError."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import combinations
from unittest.mock import patch

import numpy as np

import minigraph as tf
from minigraph.control_flow.block import Block
from minigraph.core.graph import dims
from minigraph.core.graph.graph import ancestors
from minigraph.core.graph.opdef import Spec
from minigraph.fast import program
from minigraph.ops.helpers.traits import traits_of
from tests.debug.listings import debug_form

from .registry import OPS
from .script import RESIZINGS, Script, attempt, data

_TWICE_THROUGH_A_LOOP = "second derivative through the loop"
_ARRAYS = np.ndarray | np.generic
OPTIMIZERS = [
    tf.train.GradientDescentOptimizer,
    partial(tf.train.MomentumOptimizer, momentum=0.5),
    tf.train.AdagradOptimizer,
    tf.train.AdamOptimizer,
]


def built(source):
    """The script, or None if minigraph refuses it, which it must do in the proper way."""
    try:
        return Script(tf, source)
    except (TypeError, ValueError, NotImplementedError):
        return None
    except LookupError as error:
        if _TWICE_THROUGH_A_LOOP not in str(error):
            raise
        return None


def first_gradients(script):
    return next((gradients for _, gradients in derivatives(script, 1)), [])


def run_or_refusal(session, fetches, feeds):
    try:
        return session.run(fetches, feeds)
    except tf.errors.OpError as error:
        return type(error)


def present(tensors):
    return [tensor for tensor in tensors if tensor is not None]


def derivatives(script, orders):
    """For each order, a scalar and its gradients. Each scalar is made from the gradients before it."""
    levels, ys = [], script.names["ys"]
    with script.graph.as_default():
        while ys and len(levels) < orders:
            try:
                gradients = script.gradients(ys)
            except LookupError as error:
                if _TWICE_THROUGH_A_LOOP in str(error):
                    break
                raise
            levels.append((tf.add_n([tf.reduce_sum(tf.cast(y, tf.float64)) for y in ys]), gradients))
            ys = [tf.sin(script.weighted(tf.tanh(grad * 0.125))) for grad in present(gradients)]
    return levels


# Kernels and shape rules


def assert_fits(spec, value, what):
    assert isinstance(value, _ARRAYS), f"{what} is a {type(value).__name__}"
    assert value.dtype == spec.dtype.numpy, f"{what} is {value.dtype}, not {spec.summary()}"
    assert dims.compatible(spec.dims, value.shape), f"{what} has shape {value.shape}, not {spec.summary()}"
    if spec.known is not None:
        np.testing.assert_array_equal(spec.known, value, f"the known value of {what}")
    if spec.partial is not None and (spec.dims is not None or value.ndim == 1):
        assert dims.compatible(spec.partial, tuple(value.ravel().tolist())), f"{what} is {value}, not {spec.partial}"


def _seen_as(tensor, value, knowledge):
    shape = value.shape
    gaps = [None if axis % 2 == knowledge % 2 else size for axis, size in enumerate(shape)]
    spec = Spec(tensor.dtype, [shape, tuple(gaps), tuple(gaps), (None,) * len(shape), None, shape][knowledge])
    spec.known = np.asarray(value) if knowledge == 0 else None
    return spec


def _check_shape_rule(op, inputs, outputs):
    """However much the rule is told about the inputs, it must accept them and be right about the outputs."""
    views = [[knowledge] * len(inputs) for knowledge in range(6)]
    views += [[knowledge] + [0] * (len(inputs) - 1) for knowledge in (1, 2, 4)]
    for view in views:
        specs = op.definition.infer(*map(_seen_as, op.inputs, inputs, view), **op.attrs)
        for spec, value in zip(specs if op.returns_list else [specs], outputs, strict=True):
            assert_fits(spec, value, f"the result of {op.type}'s kernel")


def _watched(step, seen, /, *inputs, **attrs):
    op, arrays = step.op, [value for value in inputs if isinstance(value, np.ndarray)]
    before = [array.copy() for array in arrays]
    result = step.kernel(*inputs, **attrs)
    outputs = list(result) if step.returns_list else [result]
    seen.add(op.type)
    for array, copy in zip(arrays, before):
        np.testing.assert_array_equal(array, copy, f"{op.type} changed an input")
    for spec, value in zip(step.outputs, outputs, strict=True):
        unused = op.type in ("If", "Scan") and spec in step.last_uses  # and so not computed
        if spec.dtype.name != "variant" and not unused:
            assert_fits(spec, value, f"'{op.name}'")
    if traits_of(op.definition).fresh:
        results = [value for value in outputs if isinstance(value, np.ndarray)]
        assert all(value.flags.writeable for value in results), f"{op.type} is fresh, but its result is read-only"
        pairs = [*combinations(results, 2), *[(value, array) for value in results for array in arrays]]
        assert not any(np.shares_memory(*pair) for pair in pairs), f"{op.type} is fresh, but returned an alias"
    owns_blocks = any(isinstance(attr, Block) for attr in op.attrs.values())
    if not owns_blocks and all(isinstance(value, _ARRAYS) for value in (*inputs, *outputs)):
        _check_shape_rule(op, inputs, outputs)
    return result


@contextmanager
def watching_kernels():
    """Check each kernel that runs, in branches and loops too. Yields the set of op types that ran."""
    seen, walk, faults = set(), program.walk, []

    def kernel(step, /, *inputs, **attrs):
        try:
            return _watched(step, seen, *inputs, **attrs)
        except AssertionError as fault:  # the session would report it as a refusal
            faults.append(fault)
            raise

    def watched_walk(plan, *arguments):
        seen.update(value.op.type for value in [*plan.arguments, *plan.constants] if isinstance(value, tf.Tensor))
        steps = [
            replace(step, kernel=partial(kernel, step)) if step.definition is OPS.get(step.op.type) else step
            for step in plan.steps
        ]
        return walk(replace(plan, steps=steps), *arguments)

    with patch.object(program, "walk", watched_walk), patch.object(program.Program, "walks_first", 10**9):
        try:
            yield seen
        finally:
            if faults:
                raise faults[0]


def check_kernels(source, orders=1):
    """Each kernel keeps its op's promises, and each static dtype, shape and value is what runs."""
    if not (script := built(source)):
        return set()
    results = script.results()
    gradients = [present(gradients) for _, gradients in derivatives(script, orders)]
    with watching_kernels() as seen:
        for feeds in [script.feeds, *map(script.resized, RESIZINGS)]:
            if not isinstance(run_or_refusal(script.session(), results, feeds), type):
                found = run_or_refusal(script.session(), gradients, feeds)
                assert not isinstance(found, type) or "check_numerics" in source, "only the gradient was refused"
    return seen


# Gradients


def check_gradients(source, orders=2, step=1e-5):
    """Each order of gradient against finite differences along a random direction, for a `smooth` script.

    Returns the op types whose gradient rules were checked. At a kink or an overflow, nothing can be.
    """
    if not (script := built(source)):
        return set()
    levels = derivatives(script, orders)
    directions = [data(place, "float64", script.feeds[x].shape) for place, x in enumerate(script.xs.values())]

    def run(fetches, distance):
        moved = {x: script.feeds[x] + distance * direction for x, direction in zip(script.xs.values(), directions)}
        feeds = script.feeds | moved
        return run_or_refusal(script.session(feeds), fetches, feeds)

    behind, here, ahead = (run([loss for loss, _ in levels], distance) for distance in (-step, 0, step))
    found = run([present(gradients) for _, gradients in levels], 0)
    if any(isinstance(outcome, type) for outcome in (behind, here, ahead, found)):
        return set()
    checked = set()
    for order, (_, gradients) in enumerate(levels):
        used = [direction for direction, grad in zip(directions, gradients) if grad is not None]
        assert [grad.shape for grad in found[order]] == [direction.shape for direction in used]
        terms = [np.vdot(grad, direction) for grad, direction in zip(found[order], used)]
        with np.errstate(all="ignore"):
            left, right = (here[order] - behind[order]) / step, (ahead[order] - here[order]) / step
            scale = 1 + np.abs(terms).sum() + abs(here[order]) * 1e-3
            if not abs(left - right) < 1e-3 * scale < np.inf:
                break
        error = abs(sum(terms) - (left + right) / 2)
        assert error <= 1e-6 * scale + abs(left - right), f"order {order + 1}: {sum(terms)}, not {(left + right) / 2}"
        ops = ancestors(grad.op for grad in present(gradients))
        steps = {step for op in ops if op.step for step in op.step.whole.steps}
        checked |= {step.op.type for step in steps} if any(direction.size for direction in used) else set()
    return checked


# The forms of a plan


FORMS = {
    "walked": lambda: patch.multiple(program.Program, walks_first=10**9),
    "as it comes": lambda: patch.multiple(program.Program, walks_first=2),
    "specialised": lambda: patch.multiple(program.Program, walks_first=0),
    "generic": lambda: patch.multiple(program.Program, walks_first=0, most_forms=0),
    "debug": debug_form,
    "as written": lambda: debug_form(check_text=True),
}


def assert_same(actual, expected, what, ulps=0):
    if isinstance(expected, type) or isinstance(actual, type):
        assert actual is expected, f"{what}: {actual}, not {expected}"
        return
    for place, (value, wanted) in enumerate(zip(actual, expected, strict=True)):
        assert type(value) is type(wanted), f"{what}, fetch {place}: {value!r}, not {wanted!r}"
        if ulps and isinstance(value, _ARRAYS) and value.dtype.kind == "f":
            slack = ulps * float(np.finfo(value.dtype).eps) * float(np.abs(wanted[np.isfinite(wanted)]).max(initial=1))
            np.testing.assert_allclose(value, wanted, 0, slack, err_msg=f"{what}, fetch {place}", strict=True)
        else:
            np.testing.assert_array_equal(value, wanted, f"{what}, fetch {place}", strict=True)


def _copied(values):
    return [value.copy() if isinstance(value, np.ndarray) else value for value in values]


def _history(script, fetches, runs):
    """The results of some runs in one session. Nothing that the user holds may change, or matter afterwards."""
    session, history, held = script.session(), [], []
    for turn, feeds in enumerate(runs):
        fed = dict(zip(feeds, _copied(feeds.values())))
        results = run_or_refusal(session, fetches, fed)
        assert_same(list(fed.values()), list(feeds.values()), "a fed array changed")
        for earlier, copies in held:
            assert_same(earlier, copies, "an array from an earlier run changed")
        if isinstance(results, type):  # which writes came before the failure is not promised
            history.append(results)
            session = script.session()
            continue
        history.append(_copied(results))
        arrays = [value for value in [*results, *fed.values()] if isinstance(value, np.ndarray)]
        assert not any(np.shares_memory(*pair) for pair in combinations(arrays, 2)), "two arrays share memory"
        for array in arrays if turn % 2 == 0 else ():
            array.fill(b"scribble" if array.dtype == object else 1)
        held.append((arrays, _copied(arrays)))
    return history


def check_forms(source, random, forms=tuple(FORMS)):
    """Every way of running a plan gives the same, whatever is fetched and fed.

    The last bits may differ: a reused array keeps its layout in memory, which sets the order of NumPy's sums.
    """
    if not (script := built(source)):
        return
    results = list(script.results().values())
    found = dict(zip(script.xs, first_gradients(script)))
    gradients = present(found.values())
    # The fewer the fetches, the more arrays the fast form may overwrite.
    fetches = random.choice([gradients, results, results + gradients]) or results
    fetches = [fetch for fetch in fetches[:-1] if random.random() < 0.5] + fetches[-1:]
    variables = [x for x, grad in found.items() if isinstance(x, tf.Variable) and grad is not None]
    if variables and random.random() < 0.7:
        with script.graph.as_default():
            loss = sum(tf.reduce_sum(tf.cast(y, variables[0].dtype)) for y in script.names["ys"])
            optimizer = random.choice(OPTIMIZERS)(0.125)
            train = optimizer.minimize(loss, var_list=variables)
        fetches = [*random.choice([fetches, []]), train, *variables[:1]]
    runs = [script.feeds] * 3 + [script.resized(random.choice(RESIZINGS)), script.feeds]
    if isinstance(run_or_refusal(script.session(), results, runs[3]), type):
        # Only a run that needs every result is bound to refuse sizes that contradict each other.
        fetches, runs = (results, runs) if random.random() < 0.3 else (fetches, runs[:3] + runs[4:])
    floats = [tensor for tensor in results if tensor.dtype.is_floating and tensor not in fetches]
    if floats and random.random() < 0.25:
        middle = random.choice(floats)
        value = attempt(script.session().run, middle, script.feeds)
        runs = runs if isinstance(value, dict) else [script.feeds | {middle: np.asarray(value + 1)}] * 4
    histories = {}
    for name in dict.fromkeys(["walked", *forms]):
        with FORMS[name]():
            histories[name] = _history(script, fetches, runs)
        for turn, (actual, expected) in enumerate(zip(histories[name], histories["walked"])):
            assert_same(actual, expected, f"{name}, run {turn} of {fetches}", ulps=16)


def check_trace(source):
    """A trace has the values and gradients of a run, can be printed, and leaves the session as it was."""
    script = built(source)
    if not (script and (gradients := first_gradients(script))):
        return
    ys, session = script.names["ys"], script.session()
    try:
        trace = tf.debug.trace(ys, list(script.xs), script.feeds, session)
    except tf.errors.OpError as error:
        traced = type(error)
    else:
        assert str(trace)
        traced = [*map(trace.value, ys), *map(_dense, present(trace.gradients))]
    assert_same(traced, run_or_refusal(session, ys + present(gradients), script.feeds), "the trace")


def _dense(gradient):
    if not isinstance(gradient, tuple):
        return gradient
    dense = np.zeros(gradient.dense_shape, gradient.values.dtype)
    np.add.at(dense, gradient.indices, gradient.values)
    return dense


def check_effects(source):
    """Waiting for a result changes the variables just as fetching it does."""
    script = built(source)
    if script and not isinstance(fetched := attempt(script.effects, True), dict):
        assert_same(script.effects(), fetched, "the variables")
