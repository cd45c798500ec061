"""Gradients and updates built inside branches and loops, and the node counts that seed later random ops."""

import numpy as np


def _run(tf, fetches, feeds=None, times=1):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return [sess.run(fetches, feeds) for _ in range(times)]


def gradient_of_each_example_in_map_fn(tf):
    w = tf.Variable([1.0, -2.0])
    rows = tf.constant([[1.0, 2.0], [3.0, 4.0], [0.5, 0.0]])
    return _run(tf, tf.map_fn(lambda row: tf.gradients(tf.square(tf.reduce_sum(w * row)), w)[0], rows))


def gradient_in_a_branch_goes_on_through_ops_outside(tf):
    x, unused = tf.constant(3.0), tf.constant(1.0)
    square = x * x
    found = []

    def branch():
        found.extend(tf.gradients([tf.sin(square) * x, square], [x, square, unused]))
        return found[:2]

    return _run(tf, tf.cond(x > 0.0, branch, lambda: [0.0, 0.0])), found[2]


def gradient_in_a_branch_in_a_branch(tf):
    x = tf.constant(3.0)

    def outer():
        cube = x**3
        return tf.cond(x > 1.0, lambda: tf.gradients(cube * x, x)[0], lambda: 0.0)

    return _run(tf, tf.cond(x > 0.0, outer, lambda: 0.0))


def gradient_in_a_branch_is_differentiated_outside(tf):
    x = tf.constant(3.0)
    slope = tf.cond(x > 0.0, lambda: tf.gradients(x**3, x)[0], lambda: x)
    return _run(tf, [slope, tf.gradients(slope, x)])


def descent_on_a_loop_variable(tf):
    def step(i, x):
        return i + 1, x - 0.1 * tf.gradients(tf.square(x - 2.0), x)[0]

    return _run(tf, tf.while_loop(lambda i, x: i < 5, step, (0, 0.0)))


def optimizer_in_a_branch(tf):
    w, go = tf.Variable(1.0), tf.placeholder(tf.bool, [])
    optimizer = tf.train.MomentumOptimizer(0.1, 0.5)
    outside = tf.square(w - 3.0)
    trains = [
        tf.cond(go, lambda: optimizer.minimize(outside), tf.no_op),
        tf.cond(go, lambda: optimizer.minimize(tf.square(w - 5.0)), tf.no_op),
    ]
    sess, values = tf.Session(), []
    sess.run(tf.global_variables_initializer())
    for train in trains:
        for flag in (True, False, True):
            sess.run(train, {go: flag})
            values.append(sess.run(w))
    return values


def training_loop_inside_the_graph(tf):
    w = tf.Variable(1.0)

    def step(i):
        with tf.control_dependencies([i]):
            train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.square(w - 3.0))
        with tf.control_dependencies([train]):
            return i + 1

    with tf.control_dependencies([tf.while_loop(lambda i: i < 4, step, [0], parallel_iterations=1)]):
        after = w + 0.0
    return _run(tf, after)


def embedding_rows_in_a_loop(tf):
    table = tf.Variable(np.arange(8.0).reshape(4, 2))
    looked_up = tf.map_fn(lambda i: tf.square(tf.gather(table, i)), tf.constant([3, 1, 3]), tf.float64)
    return _run(tf, tf.convert_to_tensor(tf.gradients(looked_up, table)[0]))


def growing_loop_variable_has_a_gradient(tf):
    x = tf.constant([1.0, 2.0])
    shapes = (tf.TensorShape([]), tf.TensorShape([None]))
    _, grown = tf.while_loop(lambda i, y: i < 12, lambda i, y: (i + 1, tf.concat([y * 0.9, x], 0)), (0, x), shapes)
    return _run(tf, tf.gradients(tf.square(grown), x), times=3)


def scan_of_one_row_of_unknown_width(tf):
    x = tf.placeholder(tf.float32, [None, None])
    return _run(tf, tf.scan(lambda total, row: total + row, x), {x: [[1.0, 2.0, 3.0]]})


def _seeded_after(tf, *builders):
    """A draw after each builder. Its seed is the number of nodes in the graph."""
    tf.set_random_seed(1)
    x, p, v = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.bool, []), tf.Variable(1.0)
    draws = []
    for build in builders:
        build(x, p, v)
        draws.append(tf.random_uniform([]))
    return tf.Session().run(draws)


def node_counts_after_cond(tf):
    return _seeded_after(
        tf,
        lambda x, p, v: tf.cond(p, lambda: x, lambda: x),
        lambda x, p, v: tf.cond(p, lambda: (x * x + x, 1.0), lambda: (-x, v * v)),
        lambda x, p, v: tf.cond(p, lambda: tf.assign(v, 1.0), lambda: v),
        lambda x, p, v: tf.cond(p, lambda: tf.assign(v, v + 1.0), lambda: tf.identity(v)),
        lambda x, p, v: tf.cond(p, lambda: tf.group(tf.assign_add(v, 1.0)), tf.no_op),
        lambda x, p, v: tf.cond(p, lambda: tf.cond(p, lambda: x + 1, lambda: x), lambda: x),
    )


def node_counts_after_while_loop(tf):
    def loop(x, step, **options):
        return tf.while_loop(lambda i, a: i < 3, lambda i, a: (i + 1, step(a)), (0, x), **options)[1]

    return _seeded_after(
        tf,
        lambda x, p, v: loop(x, lambda a: a),
        lambda x, p, v: loop(x, lambda a: a * v + x),
        lambda x, p, v: loop(x, lambda a: a + tf.assign(v, v * 2.0)),
        lambda x, p, v: loop(x, lambda a: a * 2, maximum_iterations=2),
        lambda x, p, v: loop(x, lambda a: a * 2, back_prop=False),
        lambda x, p, v: loop(x, lambda a: tf.cond(p, lambda: a * x, lambda: loop(a, tf.sin))),
        lambda x, p, v: tf.while_loop(lambda a: tf.reduce_sum(a * x) < 3, lambda a: a * x, [x]),
    )


def graph_seed_reaches_draws_inside(tf):
    tf.set_random_seed(1)
    x = tf.ones([8])
    dropped = tf.cond(tf.constant(True), lambda: tf.nn.dropout(x, 0.5), lambda: x)
    other = tf.cond(tf.constant(False), lambda: x * 2, lambda: x + tf.random_normal([8]))
    walk = tf.while_loop(lambda i, a: i < 3, lambda i, a: (i + 1, a + tf.random_normal([8])), (0, x))
    return _run(tf, [dropped, other, walk], times=2)


def moving_average_updated_in_a_branch(tf):
    """The batch normalisation that many scripts write for themselves."""
    x, training, scale = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.bool), tf.Variable([1.0, 2.0])
    moments = tf.nn.moments(x * scale, [0])
    average = tf.train.ExponentialMovingAverage(0.5)

    def update():
        with tf.control_dependencies([average.apply(moments)]):
            return tuple(tf.identity(moment) for moment in moments)

    mean, variance = tf.cond(training, update, lambda: tuple(average.average(moment) for moment in moments))
    y = tf.nn.batch_normalization(x * scale, mean, variance, 0.0, 1.0, 0.5)
    fetches, sess = [y, tf.gradients(y**3, scale)], tf.Session()
    sess.run(tf.global_variables_initializer())
    batch = [[1.0, 2.0], [3.0, 1.0], [0.0, 0.5]]
    return [sess.run(fetches, {x: batch, training: flag}) for flag in (True, False, True, True, False)]


def recurrent_layer_made_inside_a_scan(tf):
    def cell(state, row):
        start = tf.glorot_uniform_initializer(seed=1)
        return tf.layers.dense(tf.concat([state, row], 1), 2, tf.tanh, kernel_initializer=start)

    inputs = tf.constant(np.sin(np.arange(24)).reshape(4, 2, 3), tf.float32)
    loss = tf.reduce_mean(tf.square(tf.scan(cell, inputs, tf.zeros([2, 2])) - 0.5))
    return _run(tf, [loss, tf.train.AdamOptimizer(0.1).minimize(loss)], times=5)


def gradient_in_a_branch_through_a_branch_outside(tf):
    x = tf.constant(2.0)
    y = tf.cond(x > 0.0, lambda: tf.sin(x) * x, lambda: x)
    return _run(tf, tf.cond(x > 1.0, lambda: tf.gradients(y * y, x)[0], lambda: x))


def stop_gradients_outside_a_branch(tf):
    x = tf.constant(2.0)
    square = x * x
    return _run(tf, tf.cond(x > 0.0, lambda: tf.gradients(square * x, x, stop_gradients=square)[0], lambda: x))


def loop_variables_in_a_dict(tf):
    def step(i, state):
        return i + 1, {"b": state["a"], "a": state["a"] + state["b"]}

    return _run(tf, tf.while_loop(lambda i, state: i < 5, step, (0, {"a": 1, "b": 0})))
