def slopes(W, b, X, Y):
    error = W * X + b - Y
    return 2 * tf.reduce_mean(error * X), 2 * tf.reduce_mean(error)


def perfect_rate(xs):
    """The slope is 2 · mean(x²) times the distance to the lowest point."""
    return len(xs) / (2 * sum(x * x for x in xs))
