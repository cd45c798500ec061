"""check_gradients and graph files, on rules given by custom_gradient and gradient_override_map."""

import numpy as np
import pytest

import minigraph as tf


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()


def cube(factor, forward=lambda x: x**3):
    return tf.custom_gradient(lambda x: (forward(x), lambda grad: grad * factor * x**2))


@pytest.mark.parametrize("forward", [lambda x: x**3, lambda x: tf.py_func(lambda a: a**3, [x], tf.float32)])
def test_a_custom_gradient_is_checked_against_its_whole_function(forward):
    x = tf.constant([1.0, 2.0])
    assert tf.debug.check_gradients(cube(3, forward)(x) * 2, x)
    wrong = cube(2, forward)(x)
    check = tf.debug.check_gradients(wrong * 2, x)
    assert not check and check.op is wrong.op and "custom_gradient" in str(check)
    np.testing.assert_allclose(tf.debug.trace(wrong, x).gradients[0], [2, 8])


def test_an_overridden_rule_is_blamed_and_survives_a_file():
    tf.RegisterGradient("Halved")(lambda op, grad: grad / 2)
    x = tf.constant([1.0, 2.0], name="x")
    with x.graph.gradient_override_map({"Identity": "Halved"}):
        y = tf.identity(x, "y")
    assert tf.debug.check_gradients(y * 3, x).op is y.op
    x, y = tf.import_graph_def(x.graph.as_graph_def(), return_elements=["x:0", "y:0"])
    assert tf.Session().run(tf.gradients(y, x))[0].tolist() == [0.5, 0.5]
    with pytest.raises(KeyError, match="already"):
        tf.RegisterGradient("Halved")(print)


def test_a_variable_inside_needs_a_gradient_too():
    w = tf.Variable(2.0, name="w")
    with pytest.raises(TypeError, match=r"uses w:0.*variables=None"):
        tf.custom_gradient(lambda x: (x * w, lambda grad: grad))(1.0)


def test_identity_n_gives_zeros_to_an_input_that_the_loss_does_not_use():
    a, b = tf.constant([1.0]), tf.constant([2.0])
    used, _, _ = tf.identity_n([a, b, tf.constant(1)])
    assert [gradient.tolist() for gradient in tf.Session().run(tf.gradients(used, [a, b]))] == [[1.0], [0.0]]
