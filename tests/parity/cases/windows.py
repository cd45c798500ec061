"""Convolution and pooling."""

import numpy as np


def _numbers(*shape, dtype=np.float32):
    """Small whole numbers, with ties."""
    return np.random.RandomState(sum(shape)).randint(-3, 4, shape).astype(dtype)


def _with_gradients(tf, function, *values):
    """The result, and the first and second derivatives of the sum of its squares."""
    xs = [tf.constant(value) for value in values]
    y = function(*xs)
    first = tf.gradients(y * y, xs)
    second = tf.gradients([grad * grad for grad in first], xs)
    return tf.Session().run([y, first, second])


def _nodes(tf):
    return [(op.name, op.type) for op in tf.get_default_graph().get_operations()]


def node_names(tf):
    x, w = _numbers(1, 4, 4, 2), _numbers(1, 1, 2, 2)
    for name in (None, None, "named"):
        tf.nn.conv2d(x, w, 1, "SAME", name=name)
        tf.nn.conv2d_transpose(x, w, [1, 4, 4, 2], 1, name=name)
        tf.nn.max_pool(x, 2, 2, "SAME", name=name)
        tf.nn.avg_pool(x, 2, 2, "SAME", name=name)
    return _nodes(tf)


def static_shapes(tf):
    unknown, partial = tf.placeholder(tf.float32), tf.placeholder(tf.float32, [None, None, 7, None])
    x, w = tf.ones([2, 5, 6, 2]), tf.ones([3, 2, 2, 4])
    ys = []
    for padding in ("SAME", "VALID"):
        ys += [tf.nn.conv2d(a, b, 2, padding) for a, b in [(unknown, w), (partial, w), (x, unknown), (x, w)]]
        ys += [pool(a, 3, 2, padding) for pool in (tf.nn.max_pool, tf.nn.avg_pool) for a in (unknown, partial, x)]
    sizes = [tf.stack([tf.shape(unknown)[0], 5, 6, 2]), tf.shape(partial), tf.placeholder(tf.int32)]
    ys += [tf.nn.conv2d_transpose(unknown, w, size, 2) for size in sizes]
    return [y.shape.as_list() for y in ys]


def spellings_of_arguments(tf):
    x, w = tf.constant(_numbers(1, 4, 5, 1)), _numbers(2, 2, 1, 1)
    ys = [tf.nn.conv2d(x, filters=w, strides=s, padding="SAME") for s in (None, 2, [2], (2, 1), [1, 1, 3, 1])]
    ys += [tf.nn.max_pool(None, [2, 3], None, "VALID", input=x), tf.nn.avg_pool(x, [1, x.shape[1], 1, 1], 1, "VALID")]
    return tf.Session().run(ys)


def convolution_derivatives(tf):
    x, w = _numbers(2, 4, 5, 2), _numbers(3, 2, 2, 2)
    return [
        _with_gradients(tf, lambda x, w, how=how: tf.nn.conv2d(x, w, *how), x, w)
        for how in [(1, "VALID"), ([2, 3], "SAME"), (3, "VALID")]
    ]


def convolution_in_float64(tf):
    x, w = _numbers(1, 4, 4, 1, dtype=np.float64) / 7, _numbers(2, 3, 1, 2, dtype=np.float64)
    return _with_gradients(tf, lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"), x, w)


def explicit_padding(tf):
    padding = [[0, 0], [1, 2], [3, 0], [0, 0]]
    return _with_gradients(tf, lambda x, w: tf.nn.conv2d(x, w, 2, padding), _numbers(1, 3, 4, 2), _numbers(2, 2, 2, 1))


def dilations(tf):
    x, w = _numbers(1, 6, 7, 2), _numbers(2, 3, 2, 1)
    hows = [(1, "SAME", 2), (2, "SAME", [3, 2]), (1, "VALID", [1, 3, 2, 1])]
    return tf.Session().run([tf.nn.conv2d(x, w, s, padding, dilations=d) for s, padding, d in hows])


def transpose_derivatives(tf):
    y, w = _numbers(1, 2, 3, 2), _numbers(3, 3, 1, 2)
    return [
        _with_gradients(tf, lambda y, w, how=how: tf.nn.conv2d_transpose(y, w, *how), y, w)
        for how in [([1, 4, 6, 1], 2), ([1, 3, 5, 1], 2), ([1, 6, 7, 1], 2, "VALID"), ([1, 4, 5, 1], 1, "VALID")]
    ]


def pool_derivatives(tf):
    """No window is bigger than the image: there TensorFlow's avg_pool gradient is not the derivative of its result."""
    return [
        _with_gradients(tf, lambda x, how=how, pool=pool: pool(x, *how), _numbers(1, 5, 4, 2))
        for pool in (tf.nn.max_pool, tf.nn.avg_pool)
        for how in [(2, 2, "SAME"), (3, 2, "SAME"), ([2, 3], 1, "VALID"), (1, 3, "SAME"), (4, 1, "SAME")]
    ]


def max_pool_of_integers_and_over_channels(tf):
    integers = tf.nn.max_pool(tf.constant(_numbers(1, 3, 3, 1, dtype=np.int32) - 5), 2, 2, "SAME")
    return tf.Session().run([integers, tf.nn.max_pool(_numbers(1, 2, 2, 6), [1, 1, 1, 3], [1, 1, 1, 3], "VALID")])


def max_pool_makes_an_array_float32(tf):
    return [tf.nn.max_pool(np.ones((1, 2, 2, 1), dtype), 2, 2, "SAME").dtype.name for dtype in ("float64", "uint8")]


def an_infinite_gradient_goes_to_the_maximum_alone(tf):
    x = tf.constant([-1.0, 0.0, -2.0, -3.0], shape=[1, 2, 2, 1])
    return tf.Session().run(tf.gradients(tf.nn.max_pool(x, 2, 2, "SAME"), x, tf.fill([1, 1, 1, 1], np.inf)))


def empty_batch(tf):
    x, w = tf.placeholder(tf.float32, [None, 4, 4, 2]), tf.ones([3, 3, 2, 1])
    ys = [tf.nn.conv2d(x, w, 2, "SAME"), tf.nn.max_pool(x, 2, 2, "SAME"), tf.nn.avg_pool(x, 2, 2, "SAME")]
    return tf.Session().run([ys, tf.gradients(ys[0], [x, w])], {x: np.zeros((0, 4, 4, 2))})


def window_bigger_than_the_image_is_refused(tf):
    tf.nn.conv2d(tf.ones([1, 2, 2, 1]), tf.ones([3, 3, 1, 1]), 2, "VALID")


def lower_case_padding_is_refused(tf):
    tf.nn.max_pool(tf.ones([1, 2, 2, 1]), 2, 2, "same")


def missing_padding_is_refused(tf):
    tf.nn.conv2d(tf.ones([1, 2, 2, 1]), tf.ones([1, 1, 1, 1]), 1)


def three_strides_are_refused(tf):
    tf.nn.conv2d(tf.ones([1, 2, 2, 1]), tf.ones([1, 1, 1, 1]), [1, 1, 1], "SAME")


def integer_convolution_is_refused(tf):
    tf.nn.conv2d(tf.ones([1, 2, 2, 1], tf.int32), tf.ones([1, 1, 1, 1], tf.int32), 1, "SAME")


def an_image_with_no_batch_axis_is_refused(tf):
    tf.nn.avg_pool(tf.ones([2, 2, 1]), 2, 2, "SAME")


def wrong_channels_fail_in_the_run(tf):
    x = tf.placeholder(tf.float32)
    tf.Session().run(tf.nn.conv2d(x, tf.ones([1, 1, 2, 1]), 1, "SAME"), {x: np.ones((1, 2, 2, 3))})


def wrong_output_shape_fails_in_the_run(tf):
    tf.Session().run(tf.nn.conv2d_transpose(tf.ones([1, 2, 2, 1]), tf.ones([3, 3, 1, 1]), [1, 5, 5, 1], 2))
