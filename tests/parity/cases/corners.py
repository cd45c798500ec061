"""Corners that random graphs turned up."""

import sys

import numpy as np


def root_that_the_loss_does_not_use_has_no_nan_gradient(tf):
    x = tf.constant([0.0, -1.0, 4.0])
    chosen = [tf.where(x > 0.0, function(x), tf.zeros_like(x)) for function in (tf.sqrt, tf.rsqrt, tf.reciprocal)]
    return tf.Session().run([tf.gradients(y, x) for y in chosen] + tf.gradients(tf.sqrt(x), x))


def flattening_an_empty_batch(tf):
    x = tf.placeholder(tf.float32, [None, 3, 4])
    flat = [tf.reshape(x, [tf.shape(x)[0], -1]), tf.reshape(x, [0, -1, 2])]
    return tf.Session().run(flat, {x: np.zeros((0, 3, 4))})


def slice_to_a_huge_index(tf):
    x = tf.range(4)
    return tf.Session().run([x[: 2**40], x[1 : sys.maxsize]])


def zeros_of_a_scalar_tensor(tf):
    return tf.Session().run(tf.zeros(tf.constant(3)))


def sizes_from_a_shapeless_placeholder_keep_the_rank(tf):
    n, x = tf.placeholder(tf.int32), tf.zeros([2, 3])
    tensors = [
        x[n],
        tf.zeros([n]),
        tf.reshape(x, [n, n]),
        tf.slice(x, n, [1, 2]),
        tf.broadcast_to(x, [n, n, n]),
        tf.transpose(tf.placeholder(tf.float32), [n, 0]),
        tf.invert_permutation(n),
    ]
    return [str(tensor.shape) for tensor in tensors]


def unique_has_no_gradient_rule(tf):
    x = tf.constant([1.0, 1.0])
    return tf.gradients(tf.unique(x).y, x)


def random_shuffle_has_no_gradient_rule(tf):
    x = tf.constant([1.0, 2.0])
    return tf.gradients(tf.random_shuffle(x), x)
