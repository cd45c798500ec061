"""Convolution and pooling agree with loops that visit one window at a time."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import minigraph as tf
from minigraph.ops.nn.convolution import conv2d, conv2d_transpose
from minigraph.ops.nn.pooling import avg_pool, max_pool

examples = settings(max_examples=150, deadline=None, derandomize=True, database=None)
dtypes = st.sampled_from([np.float32, np.float64])
named_paddings = st.sampled_from(["SAME", "VALID"])


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def whole_numbers(shape, dtype=np.float32, seed=0):
    """Sums of these are exact in any order, and windows of them have ties."""
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(dtype)


def window_starts(length, span, stride, padding):
    if padding == "SAME":
        total = max(span - (length % stride or stride), 0)
        padding = total // 2, total - total // 2
    before, after = (0, 0) if padding == "VALID" else padding
    return range(-before, length + after - span + 1, stride)


def windows_by_loops(image, window, strides, padding, dilations=(1, 1)):
    """The output's height and width, and for each window its taps (a, b) that are on a pixel (r, c)."""
    paddings = [padding] * 2 if isinstance(padding, str) else padding[1:3]
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(window, dilations)]
    tops, lefts = map(window_starts, image, spans, strides, paddings)
    found = {}
    for i, j in np.ndindex(len(tops), len(lefts)):
        taps = [(a, b, tops[i] + a * dilations[0], lefts[j] + b * dilations[1]) for a, b in np.ndindex(*window)]
        found[i, j] = [(a, b, r, c) for a, b, r, c in taps if 0 <= r < image[0] and 0 <= c < image[1]]
    return (len(tops), len(lefts)), found


def run_thrice(fetches, feeds):
    """A plan is specialised after its first runs, which must change nothing."""
    with tf.Session() as sess:
        first, _, last = (sess.run(fetches, feeds) for _ in range(3))
    for a, b in zip(first, last):
        np.testing.assert_array_equal(a, b, strict=True)
    return last


def check_convolution(batch, image, window, channels, strides, padding, dilations=(1, 1), dtype=np.float32):
    size, windows = windows_by_loops(image, window, strides, padding, dilations)
    x, w = whole_numbers((batch, *image, channels[0]), dtype), whole_numbers((*window, *channels), dtype, 1)
    dy = whole_numbers((batch, *size, channels[1]), dtype, 2)
    y, dx, dw = np.zeros_like(dy), np.zeros_like(x), np.zeros_like(w)
    for (i, j), taps in windows.items():
        for a, b, r, c in taps:
            y[:, i, j] += x[:, r, c] @ w[a, b]
            dx[:, r, c] += dy[:, i, j] @ w[a, b].T
            dw[a, b] += x[:, r, c].T @ dy[:, i, j]
    with tf.Graph().as_default():
        images, weights = tf.placeholder(dtype, [None, *x.shape[1:]]), tf.constant(w)
        out = conv2d(images, weights, strides, padding, dilations=dilations)
        assert out.shape.as_list() == [None, *y.shape[1:]]
        found = run_thrice([out, *tf.gradients(out, [images, weights], dy)], {images: x})
    for actual, expected in zip(found, [y, dx, dw]):
        np.testing.assert_array_equal(actual, expected, strict=True)


@examples
@given(
    st.integers(0, 3),
    pairs(1, 9),
    pairs(1, 4),
    st.tuples(*[st.sampled_from([1, 2, 3, 17])] * 2),
    pairs(1, 4),
    named_paddings | st.tuples(st.just((0, 0)), pairs(0, 5), pairs(0, 5), st.just((0, 0))),
    st.just((1, 1)) | pairs(1, 3),
    dtypes,
)
def test_convolution_and_its_gradients(batch, image, window, channels, strides, padding, dilations, dtype):
    assume(windows_by_loops(image, window, strides, padding, dilations)[1])
    check_convolution(batch, image, window, channels, strides, padding, dilations, dtype)


def check_pool(pool, batch, image, window, channels, strides, padding, dtype=np.float32):
    size, windows = windows_by_loops(image, window, strides, padding)
    x, dy = whole_numbers((batch, *image, channels), dtype), whole_numbers((batch, *size, channels), dtype, 1)
    ddx = whole_numbers(x.shape, dtype, 2)
    y, dx, ddy = np.zeros_like(dy), np.zeros_like(x), np.zeros_like(dy)
    for (i, j), taps in windows.items():
        values = np.array([x[:, r, c] for _, _, r, c in taps])
        for k, (_, _, r, c) in enumerate(taps):
            weight = values.argmax(0) == k if pool is max_pool else 1 / len(taps)
            y[:, i, j] += weight * x[:, r, c]
            dx[:, r, c] += weight * dy[:, i, j]
            ddy[:, i, j] += weight * ddx[:, r, c]
    with tf.Graph().as_default():
        images, seed = tf.placeholder(dtype, [None, *x.shape[1:]]), tf.constant(dy)
        out = pool(images, window, strides, padding)
        assert out.shape.as_list() == [None, *y.shape[1:]]
        (grad,) = tf.gradients(out, images, seed)
        found = run_thrice([out, grad, *tf.gradients(grad, seed, ddx)], {images: x})
    for actual, expected in zip(found, [y, dx, ddy]):
        np.testing.assert_allclose(actual, expected, atol=1e-5, strict=True)


@pytest.mark.parametrize("pool", [max_pool, avg_pool])
@examples
@given(st.integers(0, 3), pairs(1, 9), pairs(1, 4), st.integers(1, 3), pairs(1, 4), named_paddings, dtypes)
def test_pool_and_its_gradients(pool, batch, image, window, channels, strides, padding, dtype):
    assume(windows_by_loops(image, window, strides, padding)[1])
    check_pool(pool, batch, image, window, channels, strides, padding, dtype)


def test_transpose_is_the_adjoint_of_convolution():
    x, w, y = whole_numbers((2, 5, 6, 3)), whole_numbers((3, 2, 3, 4), seed=1), whole_numbers((2, 3, 3, 4), seed=2)
    with tf.Graph().as_default():
        forward, back = run_thrice([conv2d(x, w, 2, "SAME"), conv2d_transpose(y, w, x.shape, 2)], {})
    assert (forward * y).sum() == (back * x).sum() != 0


@pytest.mark.parametrize("piece_bytes", [1, 3000])
def test_a_batch_in_several_pieces(piece_bytes, monkeypatch):
    monkeypatch.setattr("minigraph.ops.nn.windows._PIECE_BYTES", piece_bytes)
    for strides in [(1, 1), (2, 3)]:
        check_convolution(7, (6, 7), (3, 2), (3, 4), strides, "SAME")
        check_pool(max_pool, 7, (6, 7), (3, 2), 5, strides, "SAME")


def test_a_big_batch_needs_little_more_memory_than_its_result():
    x = np.ones((2000, 28, 28, 2), np.float32)
    with tf.Graph().as_default(), tf.Session() as sess:
        images = tf.placeholder(tf.float32, x.shape)
        y = conv2d(images, np.ones((9, 9, 2, 1), np.float32), 1, "SAME")
        tracemalloc.start()
        try:
            sess.run(y, {images: x})
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < 4 * x.nbytes  # all the windows at once would take 81 times


@pytest.mark.parametrize("window", [1, 3])
@pytest.mark.parametrize("layout", [np.asfortranarray, np.flip, lambda x: np.broadcast_to(x[:1, :1, :1], x.shape)])
def test_memory_layout_makes_no_difference(layout, window):
    x, w = layout(whole_numbers((2, 5, 4, 3))), layout(whole_numbers((window, window, 3, 3)))
    with tf.Graph().as_default():
        images, weights = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
        ys = [conv2d(images, weights, 1, "SAME"), *(pool(images, window, 1, "SAME") for pool in (max_pool, avg_pool))]
        fetches = [*ys, *tf.gradients(ys, [images, weights], [images] * 3)]
        odd, plain = (run_thrice(fetches, {images: a, weights: b}) for a, b in [(x, w), (x.copy(), w.copy())])
    for actual, expected in zip(odd, plain):
        np.testing.assert_array_equal(actual, expected)


def test_a_nan_reaches_only_the_windows_that_hold_it():
    x = np.zeros((1, 6, 6, 1), np.float32)
    x[0, 2, 2] = np.nan
    with tf.Graph().as_default():
        ys = [conv2d(x, np.ones((2, 2, 1, 1), np.float32), 1, "VALID"), max_pool(x, 2, 1, "VALID")]
        for y in run_thrice(ys, {}):
            assert np.argwhere(np.isnan(y[0, :, :, 0])).tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, w: conv2d(x, w, 1, "SAME", data_format="NCHW"), NotImplementedError, "channels last"),
        (lambda x, w: conv2d_transpose(x, w, [1, 4, 4, 2], 1, data_format="NCHW"), NotImplementedError, "last"),
        (lambda x, w: max_pool(x, 2, 2, "SAME", "NCHW"), NotImplementedError, "channels last"),
        (lambda x, w: avg_pool(x, 2, 2, "SAME", "NCHW"), NotImplementedError, "channels last"),
        (lambda x, w: conv2d(x, w, [2, 1, 1, 1], "SAME"), ValueError, r"\[1, height, width, 1\]"),
        (lambda x, w: conv2d(x, w, 1, "SAME", dilations=[1, 1, 1, 2]), ValueError, "dilations"),
        (lambda x, w: conv2d(x, w, 1.5, "SAME"), TypeError, "strides must be whole numbers"),
        (lambda x, w: conv2d(x, w, 1, [[0, 0], [-1, 0], [0, 0], [0, 0]]), ValueError, "none negative"),
        (lambda x, w: conv2d(x, w[:, :, :1], 1, "SAME"), ValueError, "2 channels"),
        (lambda x, w: avg_pool(x, [1, 1, 1, 2], [1, 1, 1, 2], "SAME"), ValueError, "ksize"),
        (lambda x, w: max_pool(x, 5, 1, "VALID"), ValueError, "a window of 5 does not fit"),
    ],
)
def test_refusals_name_the_cause(call, error, message):
    with tf.Graph().as_default(), pytest.raises(error, match=message):
        call(tf.ones([1, 4, 4, 2]), tf.ones([3, 3, 2, 2]))
