"""Every op in the registry, one at a time. An op without a recipe in random_graphs/recipes.py fails."""

from functools import cache
from random import Random

import pytest

import minigraph as tf
from minigraph.control_flow.slices import no_second_derivative
from minigraph.core.graph.opdef import not_differentiable
from tests.random_graphs import checks
from tests.random_graphs.recipes import BUILT_BY, RECIPES
from tests.random_graphs.registry import OPS
from tests.random_graphs.writer import Style, write

TYPES = sorted(OPS)
WITH_RULES = [type for type in TYPES if OPS[type].gradient not in (None, not_differentiable, no_second_derivative)]
COMPOSED = [name for name in RECIPES if name.islower()]
MOST_TRIES = 200


@cache
def script(name, smooth, seed):
    random = Random(f"{name} {seed}")
    return write(random, Style(smooth=smooth, coarse=not smooth and seed % 2 == 1), [name])


def check_until_seen(type, check, smooth, least):
    """Check some scripts, and more if need be, until the check says that it has met the op often enough."""
    met = 0
    for seed in range(MOST_TRIES):
        source = script(BUILT_BY.get(type, type), smooth, seed)
        print(source, end="\n\n")
        seen = check(source)
        met += type in seen or (type in COMPOSED and bool(seen))
        if met == least:
            return
    pytest.fail(f"only {met} of {MOST_TRIES} scripts put {type} to the test")


def test_every_op_has_a_recipe_and_every_recipe_an_op():
    assert {*RECIPES, *BUILT_BY} - set(COMPOSED) == set(TYPES)


@pytest.mark.parametrize("type", TYPES + COMPOSED)
def test_kernel_keeps_to_its_shape_rule_and_leaves_its_inputs_alone(type):
    orders = 2 if type in BUILT_BY else 0
    check_until_seen(type, lambda source: checks.check_kernels(source, orders), smooth=False, least=6)


@pytest.mark.parametrize("type", [type for type in WITH_RULES if type != "Cast"])
def test_gradient_matches_finite_differences_to_second_order(type):
    orders = 3 if type in BUILT_BY else 2  # these ops only appear in a first derivative
    check_until_seen(type, lambda source: checks.check_gradients(source, orders), smooth=True, least=6)


def test_gradient_of_cast_to_second_order():
    """By hand, because float32 is too coarse for finite differences."""
    with tf.Graph().as_default():
        x = tf.constant([1.0, -2.0], tf.float64)
        (slope,) = tf.gradients(tf.cast(x, tf.float32) ** 3, x)
        found = tf.Session().run([slope, *tf.gradients(slope, x)])
    assert [(array.dtype, array.tolist()) for array in found] == [("float64", [3, 12]), ("float64", [6, -12])]


@pytest.mark.parametrize("name", RECIPES)
def test_every_form_of_a_plan_gives_the_same(name):
    for seed in range(2):
        source = script(name, False, seed)
        print(source, end="\n\n")
        checks.check_forms(source, Random(seed))
        checks.check_trace(source)
