"""Some kernels take a quicker route on large arrays, which the small random graphs never reach."""

import itertools

import numpy as np
import pytest

import minigraph as tf
from minigraph.fast.program import Program


def values(*shape, dtype="float32"):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize("shape", [(20_011,), (600, 3), (3, 600), (7, 11, 13), (1, 700, 1), (40, 30, 5, 4)])
def test_sums_over_every_set_of_axes(shape, dtype):
    x = (values(*shape) * 9).astype(dtype)
    every = [axes for count in range(x.ndim + 1) for axes in itertools.combinations(range(x.ndim), count)]
    for axes, keepdims in itertools.product(every, [False, True]):
        result, expected = tf.Session().run(tf.reduce_sum(x, axes, keepdims)), x.sum(axes, "float64", keepdims=keepdims)
        assert (result.dtype, result.shape) == (x.dtype, expected.shape)
        np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-2 if dtype == "float32" else 1e-9)


def test_a_long_float32_sum_keeps_its_precision():
    assert tf.Session().run(tf.reduce_mean(tf.fill([3_000_001], 0.1))) == pytest.approx(0.1, rel=1e-6)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_where_keeps_every_bit(dtype):
    x, y = values(2, 70, 50, dtype=dtype)
    x[::3], y[::4], y[1::4] = np.nan, -np.inf, -0.0
    mask, sess = values(50, 70).T > 0, tf.Session()
    assert sess.run(tf.where(mask, x, y)).tobytes() == np.where(mask, x, y).tobytes()
    assert sess.run(tf.where_v2(mask, x[0], y[0, 0])).tobytes() == np.where(mask, x[0], y[0, 0]).tobytes()
    assert sess.run(tf.where_v2(mask, x[0, 0], y[None])).tobytes() == np.where(mask, x[0, 0], y[None]).tobytes()


@pytest.mark.parametrize("shape", [(3000,), (300, 10), (4, 30, 30)])
def test_activations_and_softmax(shape):
    x = values(*shape)
    relu, elu, softmax = tf.Session().run([tf.nn.relu(x), tf.nn.elu(x), tf.nn.softmax(x * 1000)])
    np.testing.assert_array_equal(relu, np.where(x > 0, x, 0))
    np.testing.assert_allclose(elu, np.where(x > 0, x, np.expm1(x)), rtol=1e-6)
    powers = np.exp(x * 1000 - (x * 1000).max(-1, keepdims=True))
    np.testing.assert_allclose(softmax, powers / powers.sum(-1, keepdims=True), atol=1e-6)


def test_a_long_seeded_draw_begins_as_a_short_one_does_and_never_repeats():
    long, short = tf.Session().run([tf.random_uniform([size], dtype=tf.float64, seed=1) for size in (70_000, 5)])
    assert long[:5].tolist() == short.tolist()
    assert len(np.unique(long)) == len(long)


def test_training_is_the_same_to_the_last_bit_in_the_walked_and_fast_forms(monkeypatch):
    x, w = tf.placeholder(tf.float32, [None, 60]), tf.Variable(values(60, 40))
    code = tf.nn.dropout(tf.nn.relu(tf.matmul(x, w) + tf.Variable(values(40))), 0.8, seed=1)
    train = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_mean(tf.square(tf.matmul(code, tf.transpose(w)) - x)))

    def trained(walks_first):
        monkeypatch.setattr(Program, "walks_first", walks_first)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(5):
                sess.run(train, {x: values(60, 300).T})
            return [value.tobytes() for value in sess.run(tf.global_variables())]

    assert trained(0) == trained(100)
