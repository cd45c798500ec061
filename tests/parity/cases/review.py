"""Feeds in odd places, sparse gradients through loops, and the numbering of variable scopes."""

import random

import numpy as np


def _started(tf):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def tensor_fed_as_itself_and_by_name(tf):
    x, y, sess = tf.placeholder(tf.float32, name="x"), tf.placeholder(tf.float32), tf.Session()
    total = x + y
    return [sess.run(total, {x: 1, "x:0": 2, y: 10}) for _ in range(4)]


def constant_that_settled_dropout_cannot_be_fed(tf):
    training = tf.constant(True)
    return tf.Session().run(tf.layers.dropout(tf.ones([9]), training=training), {training: False})


def constant_that_settled_batch_norm_cannot_be_fed(tf):
    training = tf.constant(True)
    y = tf.layers.batch_normalization(tf.constant([[1.0], [3.0]]), training=training)
    return _started(tf).run(y, {training: False})


def constant_that_settled_a_gradient_cannot_be_fed(tf):
    axis, x = tf.constant(0), tf.constant([[1.0, 2.0], [3.0, 4.0]])
    return tf.Session().run(tf.gradients(tf.gather(x, [0, 0], axis=axis), x), {axis: 1})


def write_that_is_waited_for_runs_though_its_result_is_fed(tf):
    v = tf.Variable(0)
    step = v.assign_add(1)
    with tf.control_dependencies([step]):
        after = v.read_value() + 10 * step
    sess = _started(tf)
    seen = [sess.run(after, {step: 7}) for _ in range(4)]
    sess.run(step.op, {step: 7})
    return seen, sess.run(v)


def waiting_for_a_fed_default_still_computes_it(tf):
    x = tf.placeholder_with_default(tf.placeholder(tf.float32), None)
    with tf.control_dependencies([x]):
        y = x + 1
    return tf.Session().run(y, {x: 1})


def many_lookups_into_one_table(tf):
    table = tf.Variable(np.arange(10.0).reshape(5, 2))
    rows = [tf.gather(table, np.array([n % 5, n % 3], "int64" if n % 2 else "int32")) * n for n in range(23)]
    (grad,) = tf.gradients(tf.reduce_sum(tf.add_n(rows) ** 2), table)
    return type(grad).__name__, _started(tf).run(tf.convert_to_tensor(grad))


def lookups_in_a_loop_have_a_sparse_gradient(tf):
    table, turns = tf.Variable(np.arange(10.0).reshape(5, 2)), tf.placeholder(tf.int32, [])

    def body(i, total):  # each turn looks up one row more
        return i + 1, total * 0.5 + tf.reduce_sum(tf.gather(table, tf.range(i)) ** 2)

    total = tf.while_loop(lambda i, total: i < turns, body, [0, np.float64(0)])[1]
    (grad,) = tf.gradients(total, table)
    sess, dense = _started(tf), tf.convert_to_tensor(grad)
    return type(grad).__name__, [sess.run(dense, {turns: n}) for n in (1, 4, 5, 2)]


def lookups_in_nested_loops(tf):
    table, ids = tf.Variable(np.arange(10.0).reshape(5, 2)), tf.placeholder(tf.int32, [None, None])
    rows = tf.map_fn(lambda row: tf.map_fn(lambda i: tf.gather(table, i) ** 2, row, tf.float64), ids, tf.float64)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(rows))
    sess = _started(tf)
    for _ in range(4):
        sess.run(step, {ids: [[0, 1, 1], [4, 1, 0]]})
    return sess.run(table)


def default_names_of_random_variable_scopes(tf):
    def wander(depth):
        for _ in range(int(draw() * 4)):
            kind, name = draw(), ["a", "b", "a_1", "a/b"][int(draw() * 4)]
            given = None if kind < 0.55 else name if kind < 0.8 else scopes[int(draw() * len(scopes))]
            with tf.variable_scope(given, name) as scope:
                scopes.append(scope)
                if depth < 3:
                    wander(depth + 1)

    names = []
    for seed in range(60):
        with tf.Graph().as_default():
            draw, scopes = random.Random(seed).random, [tf.get_variable_scope()]
            wander(0)
            wander(0)
            names.append(" ".join(scope.name for scope in scopes))
    return names
