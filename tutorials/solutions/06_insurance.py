def standardise(table):
    centred = table - tf.reduce_mean(table, axis=0)
    return centred / tf.sqrt(tf.reduce_mean(tf.square(centred), axis=0))


def two_rates(cost, W, b, x):
    """Half of 1 / curvature for each, since both steps correct the same error."""
    step_W = tf.train.GradientDescentOptimizer(0.5 / np.mean(x**2)).minimize(cost, var_list=[W])
    step_b = tf.train.GradientDescentOptimizer(0.5).minimize(cost, var_list=[b])
    return tf.group(step_W, step_b)
