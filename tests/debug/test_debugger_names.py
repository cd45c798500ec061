"""Recovering the user's names for tensors."""

import keyword

import pytest

import minigraph as tf
from minigraph.debug.naming.names import identifier, names_of


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default():
        yield


def named(type):
    ops = tf.get_default_graph().get_operations()
    names = names_of(ops)
    assert len(set(names.values())) == len(names) == sum(len(op.outputs) for op in ops)
    return [names[tensor] for op in ops if op.type == type for tensor in op.outputs]


def test_locals_attributes_and_items():
    class Layer:
        def __init__(self):
            self.W = tf.Variable(1.0)

    def make():
        return {key: tf.Variable(1.0) for key in ("h1", "out")}

    b, weights, layers = tf.Variable(0.0), make(), [Layer(), Layer()]  # noqa: F841
    assert named("Identity") == ["b", "weights_h1", "weights_out", "layers_0_W", "layers_1_W"]


def test_functions_that_have_returned():
    def dense(x):
        W = tf.Variable([[1.0]])
        return tf.tanh(tf.matmul(x, W))

    def model():
        x = tf.placeholder(tf.float32, [None, 1])
        h1 = dense(tf.reshape(x, [-1, 1]))
        h2 = dense(h1)
        out = tf.add(
            h2,
            1.0,
        )
        out = tf.nn.relu(out)
        tf.square(out)

    model()
    assert named("Tanh") == ["h1", "h2"]
    assert named("Reshape") == ["reshaped"]
    assert named("Identity") == ["h1_W", "h2_W"]
    assert named("Add") + named("Relu") == ["out_before_relu", "out"]


def test_a_name_reused_in_a_loop():
    h = tf.constant(1.0)
    for _ in range(3):
        h = tf.tanh(h * 2)
    assert named("Const")[:1] + named("Tanh") == ["h_0", "h_1", "h_2", "h_3"]


def test_layers_are_told_apart_by_their_scopes():
    def layer(x, name):
        with tf.name_scope(name):
            W = tf.Variable(1.0)
            return x * W

    layer(layer(2.0, "first"), "second")
    assert named("Identity") == ["first_W", "second_W"]


def test_a_trailing_underscore_and_a_leftover_loop_variable():
    y, y_ = tf.placeholder(tf.float32, [1, 1]), tf.placeholder(tf.float32)  # noqa: F841
    tf.layers.dense(y, 1, name="out")
    for v in tf.trainable_variables():
        assert v.trainable
    assert named("Placeholder") + named("Identity") == ["y", "y_", "out_kernel", "out_bias"]


def test_gradients_and_slots():
    W = tf.Variable(1.0)
    y = tf.sin(W)
    tf.train.AdamOptimizer().minimize(y * tf.cos(W), global_step=tf.train.get_or_create_global_step())
    assert {"d_y", "d_W_via_y"} <= set(named("Mul"))
    assert "d_W" in named("AddV2")
    assert {"W", "W_m", "W_v", "global_step"} <= set(named("Identity"))


def test_looking_runs_none_of_the_users_code():
    class Touchy:
        def __getattribute__(self, name):
            raise SystemExit(name)

    touchy, x = Touchy(), tf.constant(1.0)  # noqa: F841
    assert named("Const") == ["x"]


@pytest.mark.parametrize("text", ["", "1st", "class", "a b\n()", "ﬁ", "__debug__", "None", "x²", "é" * 500, "\ud800"])
def test_any_text_gives_an_identifier_that_python_keeps(text):
    name, scope = identifier(text), {}
    assert not keyword.iskeyword(name)
    exec(f"{name} = 1", {}, scope)
    assert scope == {name: 1}


def test_a_variable_is_not_named_after_its_place_in_grads_and_vars():
    def layer(x):
        W = tf.Variable(1.0)
        return x * W

    grads_and_vars = tf.train.GradientDescentOptimizer(0.1).compute_gradients(layer(layer(2.0)))  # noqa: F841
    assert named("Identity") == ["W_1", "W_2"]
