"""Graphs of many random ops, and faults planted to show that the checks can fail."""

from contextlib import contextmanager
from random import Random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st

import minigraph as tf
from minigraph.core import autodiff
from minigraph.core.graph.opdef import Spec
from minigraph.core.ops.reductions import sum_gradient
from minigraph.fast import buffers
from minigraph.ops.helpers.traits import FRESH
from tests.random_graphs import checks
from tests.random_graphs.differences import compare
from tests.random_graphs.excuses import explanation, with_tensorflows_faults
from tests.random_graphs.registry import OPS
from tests.random_graphs.script import outcome
from tests.random_graphs.writer import Style, Writer, write

SMOOTH = st.builds(Style, smooth=st.just(True), racy=st.booleans())
ROUGH = st.builds(Style, coarse=st.booleans(), sloppy=st.booleans(), racy=st.booleans())


@st.composite
def scripts(draw, styles=SMOOTH | ROUGH):
    """Each line comes from a seed of its own, so a failure shrinks by losing lines."""
    writer = Writer(Random(), draw(styles))
    for seed in draw(st.lists(st.integers(0, 2**32), min_size=2, max_size=12)):
        writer.random.seed(seed)
        if not writer.add_line(writer.any_type()):
            break
    source = writer.source()
    note(source)
    return source


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@examples(200)
@given(scripts(SMOOTH))
def test_gradients_match_finite_differences(source):
    checks.check_gradients(source)


@examples(150)
@given(scripts())
def test_static_dtypes_and_shapes_are_what_runs(source):
    checks.check_kernels(source)


@examples(150)
@given(scripts(), st.randoms(use_true_random=True))
def test_forms_agree_and_never_overwrite_the_users_arrays(source, random):
    checks.check_forms(source, random, ["as it comes", "specialised", "generic"])


@examples(100)
@given(scripts(), st.randoms(use_true_random=True))
def test_the_debuggers_listing_agrees_with_a_walk(source, random):
    checks.check_forms(source, random, ["debug", "as written"])


@examples(100)
@given(scripts())
def test_a_trace_agrees_with_a_run(source):
    checks.check_trace(source)


@pytest.mark.parametrize("owner", ["If", "While", "Scan"])
def test_waiting_for_a_branch_or_loop_runs_its_writes(owner):
    sources = [write(Random(seed), Style(), ["AssignAdd", owner]) for seed in range(60)]
    writing = [source for source in sources if "    return after(" in source]
    assert len(writing) >= 10
    for source in writing:
        print(source, end="\n\n")
        checks.check_effects(source)


def test_most_random_gradients_are_really_checked():
    """A graph that is refused, has no gradient or sits on a kink proves nothing."""
    checked = [checks.check_gradients(write(Random(seed), Style(smooth=True)), orders=1) for seed in range(60)]
    assert sum(map(bool, checked)) >= 40


# Planted faults


@contextmanager
def planted(type, **parts):
    definition = vars(OPS[type])
    before = dict(definition)
    definition.update(parts)
    try:
        yield
    finally:
        definition.update(before)


def assert_caught(check, message, *types, smooth=False):
    with pytest.raises(AssertionError, match=message):
        for seed in range(100):
            check(write(Random(seed), Style(smooth=smooth), types))


def only_one_use(total, part):
    return part


WRONG_RULES = {
    "a sign": ("Cos", lambda op, grad: [grad * tf.sin(op.inputs[0])], "order 1"),
    "a tenth of a percent": ("Exp", lambda op, grad: [grad * op.outputs[0] * 1.001], "order 1"),
    "the incoming gradient left out": ("Sin", lambda op, grad: [tf.cos(op.inputs[0])], "order 1"),
    "the second input left out": ("Mul", lambda op, grad: [grad * op.inputs[1]], "order 1"),
    "a reshape for a transpose": ("Transpose", lambda op, grad: [tf.reshape(grad, tf.shape(op.inputs[0]))], "order 1"),
    "a mean as a sum": ("Mean", sum_gradient, "order 1"),
    "right only once": ("Exp", lambda op, grad: [grad * tf.stop_gradient(op.outputs[0])], "order 2"),
}


@pytest.mark.parametrize(("type", "rule", "message"), WRONG_RULES.values(), ids=WRONG_RULES)
def test_a_wrong_gradient_rule_is_caught(type, rule, message):
    with planted(type, gradient=rule):
        assert_caught(checks.check_gradients, message, type, smooth=True)


def test_losing_one_use_of_a_tensor_is_caught(monkeypatch):
    monkeypatch.setattr(autodiff, "_plus", only_one_use)
    assert_caught(checks.check_gradients, "order", smooth=True)


def negated_in_place(x):
    return np.negative(x, x) if x.ndim and x.flags.writeable else -x


BROKEN_PROMISES = {
    "a changed input": ("Neg", {"kernel": negated_in_place}, "changed an input"),
    "an alias": ("Reshape", {"traits": FRESH}, "is fresh, but"),
    "a wider dtype": ("Sum", {"kernel": lambda x, axes, keep_dims: np.float64(0)}, "float64, not|has shape"),
    "no broadcasting in a shape rule": ("Mul", {"infer": lambda x, y: Spec(x.dtype, x.dims)}, "has shape"),
}


@pytest.mark.parametrize(("type", "parts", "message"), BROKEN_PROMISES.values(), ids=BROKEN_PROMISES)
def test_a_kernel_that_breaks_a_promise_is_caught(type, parts, message):
    with planted(type, **parts):
        assert_caught(lambda source: checks.check_kernels(source, orders=0), message, type)


def test_overwriting_an_array_that_is_not_the_plans_own_is_caught(monkeypatch):
    monkeypatch.setattr(buffers, "makes_new_arrays", lambda definition: True)
    assert_caught(lambda source: checks.check_forms(source, Random(0)), "changed|share memory|run ", "Reshape", "Neg")


def test_the_comparison_with_tensorflow_sees_a_wrong_gradient():
    source = "x1 = feed(data(1, 'float32', [3]), [None])\nt2 = tf.cos(x1)\nys = [t2]"
    right = outcome(tf, source)
    with planted("Cos", gradient=WRONG_RULES["a sign"][1]):
        (difference,) = compare(source, outcome(tf, source), right)
    assert difference.kind == "gradient"
    assert explanation(source, difference, right) is None
    assert not list(compare(source, outcome(tf, source), right))


def verdicts(source, theirs):
    """For each difference, whether it is excused."""
    found = compare(source, outcome(tf, source), theirs)
    return [explanation(source, difference, theirs) is not None for difference in found]


def doubled(type):
    rule = OPS[type].gradient
    return planted(type, gradient=lambda op, grad: [None if part is None else 2 * part for part in rule(op, grad)])


@pytest.mark.parametrize(
    ("call", "type"),
    [("tf.matrix_inverse(t2, True)", "MatrixInverse"), ("tf.pad(t2, [[1, 0]] * 2, constant_values=t2[0, 0])", "PadV2")],
)
def test_an_excused_gradient_hides_no_other_fault_even_in_the_same_op(call, type):
    source = f"x1 = feed(data(1, 'float64', [2, 2]), [2, 2])\nt2 = tf.cos(x1)\nt3 = {call}\nys = [weighted(t3)]"
    theirs = outcome(tf, with_tensorflows_faults(source))
    assert verdicts(source, theirs) == [True]
    for faulty in ("Cos", type):
        with doubled(faulty):
            assert verdicts(source, theirs) == [False]


def test_an_excused_overflow_hides_no_other_wrong_mean():
    source = "x1 = feed(np.uint8([200, 200]), [2])\nt2 = tf.reduce_mean(x1)"
    theirs = outcome(tf, with_tensorflows_faults(source))
    assert theirs["runs"][0]["t2"] == 72 and verdicts(source, theirs) == [True]
    source = source.replace("200", "100")
    theirs = outcome(tf, source)
    with planted("Mean", kernel=lambda x, axes, keep_dims: np.uint8(99)):
        assert verdicts(source, theirs) == [False]


@pytest.mark.parametrize("type", ["Cos", "Reshape", "Tile", "Select"])
def test_a_lost_shape_is_not_excused_by_its_neighbours(type):
    lines = [
        "tf.where(x1 > 0)",
        "tf.unique(x1)",
        "tf.reshape(x1, [-1])",
        "tf.tile(x1, [2])",
        "tf.where(x1 > 0, x1, x1)",
    ]
    source = "x1 = feed(data(1, 'float32', [3]), [3])\n"
    source += "\n".join(f"t{number} = {line}" for number, line in enumerate([*lines, "tf.cos(x1)"], 2))
    theirs = outcome(tf, source)
    with planted(type, infer=lambda *specs: Spec(tf.float32, (None,))):
        assert verdicts(source, theirs) == [False]


def test_a_lost_zero_gradient_is_excused_only_in_a_loop():
    source = (
        "x1 = feed(data(1, 'float32', [3]), [3])\nt2 = tf.sign(x1)\nt3 = tf.map_fn(tf.sin, tf.ones([2]))\nys = [t2]"
    )
    theirs = outcome(tf, source)
    with planted("Sign", gradient=tf.not_differentiable):
        assert verdicts(source, theirs) == [False]
