"""Seeded scripts draw the numbers that TensorFlow draws."""


def _started(tf):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def _nodes(tf):
    return [(op.name, op.type) for op in tf.get_default_graph().get_operations()]


def op_seed_fixes_each_distribution(tf):
    draws = [
        tf.random_uniform([2, 3], -1.0, 1.0, seed=1),
        tf.random_normal([5], mean=2.0, stddev=0.5, seed=2),
        tf.truncated_normal([41], stddev=0.1, seed=3),
        tf.random_uniform([6], 0, 10, tf.int32, seed=4),
    ]
    return tf.Session().run(draws)


def stream_advances_per_run_and_restarts_per_session(tf):
    draw = tf.random_normal([3], seed=7)
    first, second = tf.Session(), tf.Session()
    return first.run(draw), first.run(draw), second.run(draw)


def graph_seed_with_an_op_seed(tf):
    tf.set_random_seed(1234)
    return tf.Session().run(tf.random_uniform([4], seed=5))


def random_variable_builds_the_same_nodes(tf):
    tf.Variable(tf.random_normal([1]), name="w")
    tf.Variable(tf.random_uniform([1], -1.0, 1.0))
    tf.Variable(tf.truncated_normal([2, 2], stddev=0.1))
    tf.Variable(tf.zeros([2]))
    return _nodes(tf)


def graph_seed_fixes_a_two_layer_network(tf):
    tf.set_random_seed(42)
    hidden = tf.placeholder(tf.float32, [None, 2])
    tf.placeholder(tf.float32, [None, 1])
    for inputs, outputs in [(2, 3), (3, 1)]:
        weights, offset = tf.Variable(tf.random_normal([inputs, outputs])), tf.Variable(tf.random_normal([outputs]))
        hidden = tf.sigmoid(tf.matmul(hidden, weights) + offset)
    return _started(tf).run(tf.trainable_variables())


def graph_seed_fixes_get_variable(tf):
    tf.set_random_seed(9)
    tf.get_variable("first", [2, 3])
    tf.get_variable("second", [3], initializer=tf.random_normal_initializer(stddev=0.3))
    return _started(tf).run(tf.trainable_variables())


def op_seed_fixes_the_dropout_mask(tf):
    return tf.Session().run(tf.nn.dropout(tf.ones([3, 8]), keep_prob=0.5, seed=11))
