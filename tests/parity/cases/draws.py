"""Seeded draws of the less common kinds. Each op is run three times, to see how far its stream moves."""

import numpy as np


def _thrice(tf, *draws):
    sess = tf.Session()
    return [sess.run(list(draws)) for _ in range(3)]


def float64(tf):
    kinds = (tf.random_uniform, tf.random_normal, tf.truncated_normal)
    return _thrice(tf, *[kind([size], dtype=tf.float64, seed=size) for kind in kinds for size in (1, 23)])


def int64(tf):
    limits = [(0, 10), (-5, 2**40), (-(2**63), 2**63 - 1)]
    return _thrice(tf, *[tf.random_uniform([5], low, high, tf.int64, seed=2) for low, high in limits])


def the_whole_range_of_int32(tf):
    return _thrice(tf, tf.random_uniform([5], -(2**31), 2**31 - 1, tf.int32, seed=2))


def shuffles(tf):
    values = [np.arange(size) for size in (1, 2, 4, 5, 6, 19)] + [np.arange(12.0).reshape(6, 2), ["a", "b", "c"]]
    return _thrice(tf, *[tf.random_shuffle(value, seed=3) for value in values])


def multinomials(tf):
    logits = np.sin(np.arange(60.0)).reshape(3, 20)
    return _thrice(tf, *[tf.multinomial(logits.astype(dtype), count, seed=4) for dtype in "fd" for count in (1, 4, 5)])


def multinomial_never_draws_a_class_of_minus_infinity(tf):
    return _thrice(tf, tf.multinomial([[0.0, -np.inf, 0.0]], 12, seed=5, output_dtype=tf.int32))
