"""**3.** A flat one: W is 0, and b is the mean of y. Every prediction is compared with every target, so x tells the
model nothing.
"""


def safe_loss(y, targets):
    return tf.reduce_mean(tf.square(tf.reshape(y, [-1]) - tf.reshape(targets, [-1])))


def best_line(x, y):
    centred = x - tf.reduce_mean(x)
    W = tf.reduce_sum(centred * y) / tf.reduce_sum(centred * centred)
    return W, tf.reduce_mean(y - W * x)
