"""**1.** A V, with its point at W = 1. Its slope does not shrink as W gets close.

**3.** At W = Σxy / Σx² = 31/14, or about 2.2. The cost there is 0.12, because no line through the origin meets all
three points.
"""


def absolute_cost(W, X, Y):
    return tf.reduce_mean(tf.abs(X * W - Y))


def slope_at(sess, cost, W, value):
    nudge = 0.001
    return (sess.run(cost, {W: value + nudge}) - sess.run(cost, {W: value - nudge})) / (2 * nudge)
