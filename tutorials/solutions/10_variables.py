"""**3.** 1, because an op runs once in a run, however often it is fetched. And still 1: `count + 1` writes nothing."""


def fibonacci_step(a, b):
    return tf.assign_add(b, tf.assign_add(a, b))  # an assignment gives the new value, so this edge orders the two


def running_mean(value):
    total, seen = tf.Variable(0.0), tf.Variable(0.0)
    return tf.assign_add(total, value) / tf.assign_add(seen, 1.0)
