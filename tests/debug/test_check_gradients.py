import numpy as np
import pytest

import minigraph as tf
from minigraph import debug


@pytest.fixture(autouse=True)
def graph():
    return tf.get_default_graph()


def cube(x, rule=lambda grad, x: grad * 3.0 * x * x, kernel=lambda x: x**3):
    definition = tf.OpDef("Cube", kernel, gradient=lambda op, grad: [rule(grad, op.inputs[0])], formula="{0}³")
    return tf.build(definition, x, name="cube")


def bad_cube(x):
    return cube(x, lambda grad, x: grad * 2.0 * x * x)


def check(function, value, dtype=tf.float32):
    x = tf.placeholder(dtype, [None] * np.ndim(value), name="x")
    y = function(x)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return debug.check_gradients(y, [x], {x: value})


def repeat(function, x, turns=5):
    return tf.while_loop(lambda i, a: i < turns, lambda i, a: (i + 1, function(a)), (0, x))[1]


def matrix(x):
    return tf.reshape(x, [2, 3])


SOUND = {
    "own op": cube,
    "a float32 kernel": lambda x: cube(tf.tanh(x), kernel=lambda x: (x**3).astype(np.float32)),
    "a float32 constant in a rule": lambda x: cube(x, lambda grad, x: grad * x * x / tf.constant(1 / 3, x.dtype)),
    "relu": tf.nn.relu,
    "two kinks": lambda x: tf.nn.relu(x) - tf.nn.relu(-x),
    "abs and sign": lambda x: tf.abs(x) * tf.sign(x),
    "extremes": lambda x: tf.reduce_max(x) * tf.maximum(x, x[::-1]) + tf.clip_by_value(x, 0.0, 1.0),
    "activations": lambda x: tf.nn.selu(x) + tf.nn.elu(x) + tf.nn.leaky_relu(x) + tf.nn.relu6(x) + tf.nn.softplus(x),
    "saturating": lambda x: tf.sigmoid(x) * tf.tanh(x),
    "jumps": lambda x: x % 1.0 + tf.floor(x) * x,
    "product": tf.reduce_prod,
    "waves": lambda x: tf.sin(100 * x),
    "softmax": lambda x: tf.nn.softmax(matrix(x)) + tf.nn.log_softmax(matrix(x)),
    "cross-entropy": lambda x: tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[0, 2], logits=matrix(x)),
    "logistic loss": lambda x: tf.nn.sigmoid_cross_entropy_with_logits(labels=tf.ones_like(x), logits=x),
    "dropout": lambda x: tf.nn.dropout(x, 0.5) * x + tf.random_normal([6], dtype=x.dtype) * x,
    "stop_gradient": lambda x: x * tf.stop_gradient(x),
    "py_func": lambda x: x * tf.py_func(np.sin, [x], x.dtype),
    "casts": lambda x: tf.cast(tf.sin(tf.cast(x, tf.float64)), tf.float32),
    "gather": lambda x: tf.gather(x * x, [0, 0, 3]),
    "split": lambda x: tf.concat(tf.split(x, 3)[:2], 0) ** 2,
    "matmul": lambda x: tf.matmul(matrix(x), matrix(x), transpose_a=True),
    "a constant result": lambda x: tf.reduce_sum(x - tf.reduce_mean(x)),
    "second derivative": lambda x: tf.gradients(tf.nn.relu(x) * tf.sin(x), x)[0],
    "branch": lambda x: tf.cond(x[0] > 0, lambda: tf.nn.dropout(x, 0.5) * x, lambda: tf.abs(x)),
    "loop": lambda x: repeat(lambda a: tf.nn.dropout(tf.tanh(a), 0.9) + tf.stop_gradient(a) + x, x),
    "a chaotic loop": lambda x: repeat(lambda a: 3 * tf.sin(a), x, 60),
    "scan": lambda x: tf.scan(lambda total, item: tf.nn.relu(total) * item, x),
    "checked": lambda x: tf.check_numerics(tf.Print(x, [x]), "x"),
}
POINTS = {
    "ordinary": [0.3, -1.2, 2.1, 0.7, -0.4, 1.6],
    "zeros": [0.0] * 6,
    "ties": [1.0, 1.0, 0.0, -1.0, 1.0, 6.0],
    "large": [300.0, -2e4, 55.0, 1e5, -40.0, 17.0],
    "small": [1e-8, -3e-7, 2e-12, 1e-5, -1e-20, 4e-6],
}


@pytest.mark.parametrize("point", POINTS)
@pytest.mark.parametrize("case", SOUND)
def test_does_not_cry_wolf(case, point, capsys):
    result = check(SOUND[case], POINTS[point])
    assert result and result.op is None, result
    assert capsys.readouterr().err == ""
    if point == "ordinary" and "chaotic" not in case:
        assert result.errors[0] < 1e-3, result


@pytest.mark.parametrize("dtype", [tf.float16, tf.float32, tf.float64])
def test_works_in_float64_whatever_the_graph(dtype):
    assert check(lambda x: tf.exp(cube(x)) + 1000.0, [0.5, 1.0], dtype).errors[0] < 1e-6
    assert check(bad_cube, [0.5, 1.0], dtype).op.type == "Cube"


FAULTY = {
    "in the middle": lambda x: tf.reduce_mean(tf.sin(bad_cube(tf.cos(x)))),
    "by a thousandth": lambda x: cube(x, lambda grad, x: grad * 3.003 * x * x),
    "the incoming gradient is forgotten": lambda x: cube(x, lambda grad, x: 3.0 * x * x),
    "None": lambda x: x + cube(x, lambda grad, x: None),
    "elements swapped": lambda x: cube(x, lambda grad, x: (grad * 3.0 * x * x)[::-1]),
    "a wrong shape": lambda x: cube(x, lambda grad, x: (grad * 3.0 * x * x)[:2]),
    "behind a dead relu": lambda x: tf.nn.relu(bad_cube(x) - 100),
    "among dropout": lambda x: tf.nn.dropout(bad_cube(tf.nn.dropout(x, 0.9, seed=1)), 0.5),
    "in a branch": lambda x: tf.cond(x[0] > 0, lambda: bad_cube(x), lambda: x),
    "in a loop": lambda x: repeat(lambda a: tf.sin(bad_cube(a)), x),
    "a float32 kernel": lambda x: cube(x, lambda grad, x: grad * x * x, lambda x: (x**3).astype(np.float32)),
    "at a kink": lambda x: cube(x - tf.stop_gradient(x), lambda grad, x: grad * 0.7, lambda x: np.maximum(x, 0)),
}


@pytest.mark.parametrize("case", FAULTY)
def test_names_the_op_whose_rule_is_wrong(case):
    result = check(FAULTY[case], POINTS["ordinary"])
    assert not result and result.op.type == "Cube", result
    assert "cube' (Cube)" in str(result) and "test_check_gradients.py:" in str(result)


def test_gives_numbers_to_check_by_hand():
    text = str(check(bad_cube, [0.0, 2.0]))
    assert "dL/dx = dL/dy · 2 ⊙ x ⊙ x" in text
    assert "x[1] = 2" in text and "the rule gives 8 but finite differences give 12" in text


def test_names_the_first_of_two_going_backward():
    assert check(lambda x: bad_cube(bad_cube(x)), 1.5).op.name == "cube_1"


@pytest.mark.parametrize("type", ["MatMul", "Relu", "Softmax", "Mean", "GatherV2", "Mul", "AddV2"])
def test_finds_a_fault_planted_in_a_network_with_large_tensors(type, graph):
    random = np.random.default_rng(0)
    table, W = (tf.Variable(random.normal(size=shape).astype("f4")) for shape in [(500, 40), (40, 30)])
    hidden = tf.nn.relu(tf.matmul(tf.gather(table, random.integers(0, 500, 200)), W) + 0.1)
    loss = tf.reduce_mean(tf.nn.softmax(hidden) * random.normal(size=30).astype("f4"))
    op = next(op for op in graph.ops if op.type == type)
    right = op.definition.gradient
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        assert max(debug.check_gradients(loss).errors) < 1e-5
        op.gradient = lambda op, grad: right(op, grad * 1.01)
        assert debug.check_gradients(loss).op is op


def test_says_where_a_nan_comes_from():
    result = check(lambda x: tf.sqrt(tf.reduce_sum(x * x)), [0.0, 0.0])
    assert not result and result.op.type == "Sqrt" and "not finite" in str(result)


def test_says_what_it_could_not_check():
    assert "At a kink" in str(check(tf.nn.relu, [0.0, 0.0]))
    assert "Not checked" in str(check(lambda x: tf.cond(x > 0, lambda: x, lambda: bad_cube(x)), 1.0))
    result = check(tf.floor, 1.5)
    assert result.errors == [None] and "(Floor) is not differentiable" in str(result) and "agree" not in str(result)


def test_variables_that_are_written_read_in_loops_or_fed(graph):
    w, count = tf.Variable([0.5, 1.5]), tf.Variable(0.0)
    with tf.control_dependencies([count.assign_add(1.0)]):
        middle = w * count
    y = repeat(lambda a: tf.sin(a * w), middle)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        size = len(graph.ops)
        assert max(debug.check_gradients(y, [w, count, middle]).errors) < 1e-6
        assert debug.check_gradients(y, w, {w: [1.0, 2.0]}).errors[0] < 1e-6
        assert "which is fed" in str(debug.check_gradients(y, w, {middle: [1.0, 2.0]}))
        assert sess.run(count) == 0 and len(graph.ops) == size
