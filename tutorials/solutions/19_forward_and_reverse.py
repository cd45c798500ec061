"""**3.** Reverse mode takes one pass, so a few milliseconds. Forward mode takes a million, so a quarter of an hour or
more. The Hessian has 10¹² elements of 4 bytes, which is 4 terabytes."""


def divide_rule(op, i, t):
    top, bottom = op.inputs
    return t / bottom if i == 0 else -t * top / bottom**2


def hessian_times(f, x, v):
    (slope,) = tf.gradients(f, x)
    return tf.gradients(tf.reduce_sum(slope * v), x)[0]
