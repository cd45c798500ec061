"""The regression lessons of tutorials/, from fixed starting points."""

import numpy as np


def _started(tf):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def cost_curve_over_a_fed_weight(tf):
    slope = tf.placeholder(tf.float32)
    error = tf.reduce_mean(tf.square([1, 2, 3] * slope - [1, 2, 3]))
    sess = tf.Session()
    return [sess.run([error, slope], {slope: tenths * 0.1}) for tenths in (-30, 0, 10, 49)]


def hand_written_update_keeps_pace_with_the_optimizer(tf):
    points = [1, 2, 3]
    by_hand, by_autodiff = tf.Variable(5.0), tf.Variable(5.0)
    derivative = 2 * tf.reduce_mean((by_hand * points - points) * points)
    optimizer = tf.train.GradientDescentOptimizer(0.01)
    pairs = optimizer.compute_gradients(tf.reduce_mean(tf.square(points * by_autodiff - points)))
    updates = [by_hand.assign(by_hand - 0.01 * derivative), optimizer.apply_gradients(pairs)]
    sess, seen = _started(tf), []
    for _ in range(100):
        sess.run(updates)
        seen.append(sess.run([by_hand, by_autodiff]))
    return seen[0], seen[9], seen[99]


def fitted_line_predicts_for_new_batch_sizes(tf):
    x, y = tf.placeholder(tf.float32, shape=[None]), tf.placeholder(tf.float32, shape=[None])
    slope, offset = tf.Variable([0.2]), tf.Variable([-0.4])
    line = x * slope + offset
    error = tf.reduce_mean(tf.square(line - y))
    train = tf.train.GradientDescentOptimizer(learning_rate=0.01).minimize(error)
    sess = _started(tf)
    seen = [sess.run([error, slope, offset, train], {x: [1, 2, 3], y: [1, 2, 3]}) for _ in range(200)]
    return seen[0], seen[-1], sess.run(line, {x: [5]}), sess.run(line, {x: [1.8, 3.2]})


def polynomial_features_from_shapeless_placeholders(tf):
    xs = np.linspace(1.0, 10.0, 100)[:, None]
    ys = np.sin(xs) + 0.1 * xs**2
    x, y = tf.placeholder("float", name="x"), tf.placeholder("float", name="y")
    with tf.name_scope("features"):
        features = tf.concat([tf.pow(x, k) / (xs**k).std() for k in range(1, 6)], 1)
    weights, offset = tf.Variable(np.full((5, 1), 0.1, "float32")), tf.Variable(np.zeros(1, "float32"))
    error = tf.nn.l2_loss(tf.add(tf.matmul(features, weights), offset) - y) / 100.0
    train = tf.train.GradientDescentOptimizer(0.1).minimize(error)
    sess = tf.InteractiveSession()
    tf.initialize_all_variables().run()
    seen = [sess.run([error, train], {x: xs, y: ys})[0] for _ in range(300)]
    result = seen[0], seen[-1], weights.eval()
    sess.close()
    return result


def learning_rates_share_one_graph_and_some_diverge(tf):
    xs = np.linspace(1.0, 6.9, 150)
    finals = []
    for rate in 0.1 ** np.arange(1, 5):
        slope, offset = tf.Variable([1.0], tf.float32), tf.Variable([1.0], tf.float32)
        x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
        error = tf.reduce_sum(tf.square(y - (slope * x + offset)))
        train = tf.train.GradientDescentOptimizer(rate).minimize(error)
        with _started(tf) as sess:
            for _ in range(200):
                sess.run(train, {x: xs, y: 0.4 * xs - 0.3})
            finals.append(sess.run(slope))
    return [bool(np.isfinite(final).all()) for final in finals], finals[-1]
