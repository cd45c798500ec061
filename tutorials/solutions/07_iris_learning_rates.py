"""**3.** All but 0.1. The gradient is 150 times smaller, so the limit rises from 0.00037 to 0.055."""


def largest_rate(blows_up):
    works, fails = 0.0001, 0.001
    while fails / works > 1.01:
        middle = (works + fails) / 2
        works, fails = (works, middle) if blows_up(middle) else (middle, fails)
    return works


def loud_step(loss, rate):
    """To minimize the checked loss is not enough: its gradient does not need its value."""
    with tf.control_dependencies([tf.check_numerics(loss, "the loss")]):
        return tf.train.GradientDescentOptimizer(rate).minimize(loss)
