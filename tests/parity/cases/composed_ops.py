"""Tiling, diagonals, ranking, linear algebra and the other composed ops: values, static shapes and two derivatives."""

import numpy as np


def _random(*shape):
    return np.random.RandomState(sum(shape)).randn(*shape)


def _probe(tf, value, *functions, order=2):
    """Each function's static shape, value and derivatives, for a known and for an unknown first axis."""
    found, sess = [], tf.Session()
    for shape in (value.shape, (None, *value.shape[1:])):
        x = tf.placeholder(tf.float64, shape)
        for function in functions:
            results = [function(x)]
            for _ in range(order):
                results += tf.gradients(tf.reduce_sum(tf.sin(tf.convert_to_tensor(results[-1]))), x)
            values = sess.run([tf.convert_to_tensor(result) for result in results], {x: value})
            found.append([str(results[0].shape), *(np.float32(item) for item in values)])
    return found


def tile_pad_and_reverse(tf):
    margins = [[1, 0], [2, 1]]
    return _probe(
        tf,
        _random(2, 3),
        lambda x: tf.tile(x, [2, 2]),
        lambda x: tf.pad(x, margins),
        lambda x: tf.pad(x, margins, constant_values=2),
        lambda x: tf.pad(x, margins, "reflect"),
        lambda x: tf.pad(x, margins, "SYMMETRIC"),
        lambda x: tf.reverse(x, [-1]),
    )


def reflecting_more_than_there_is_fails(tf):
    x = tf.placeholder(tf.float32)
    tf.Session().run(tf.pad(x, [[2, 0]], "REFLECT"), {x: [1, 2]})


def diagonals(tf):
    return _probe(
        tf,
        _random(2, 3),
        tf.matrix_diag,
        tf.diag,
        tf.matrix_diag_part,
        tf.trace,
        tf.matrix_transpose,
        lambda x: tf.matrix_band_part(x, 0, 1),
        lambda x: tf.diag_part(tf.matmul(x, x, transpose_a=True)),
    )


def identity_matrices(tf):
    return tf.Session().run([tf.eye(2, 3, [2], tf.int32), tf.eye(tf.constant(2)), tf.eye(tf.constant(3), 2)])


def running_totals(tf):
    return _probe(
        tf,
        _random(2, 3),
        tf.cumsum,
        lambda x: tf.cumsum(x, -1, True, True),
        lambda x: tf.cumprod(x, 1, True),
        lambda x: tf.cumprod(x, 1, reverse=True),
    )


def ranking(tf):
    x = tf.constant([[3, 1, 3, -7], [0, 2, 2, 5]])
    scores = [[0.1, 0.5, 0.5], [np.nan, 1, 0], [3, 2, 1], [1, 2, 3]]
    orders = [tf.sort(x), tf.argsort(x), tf.sort(x, 0, "DESCENDING"), tf.nn.in_top_k(scores, [2, 1, 1, 7], 1)]
    return tf.Session().run(orders), _probe(tf, _random(2, 4), lambda x: tf.nn.top_k(x, 2).values, order=1)


def linear_algebra(tf):
    return _probe(
        tf,
        _random(2, 3, 3) * 0.3 + 2 * np.eye(3),
        tf.matrix_inverse,
        tf.cholesky,
        lambda x: tf.matrix_solve(x, x[:, :, :2] ** 2),
        lambda x: tf.matrix_solve(x, x * x, True),
        lambda x: tf.matrix_triangular_solve(x, x * x, False, True),
        lambda x: tf.cholesky_solve(x, x * x),
        lambda x: tf.self_adjoint_eig(x)[0],
        lambda x: tf.self_adjoint_eig(x)[1] ** 2,
    )


def determinant(tf):
    """Only one derivative: TensorFlow's second is wrong, because its gradient of an inverse ignores `adjoint`."""
    return _probe(tf, _random(2, 3, 3), tf.matrix_determinant, order=1)


def singular_values_and_vectors(tf):
    parts = [lambda x: tf.svd(x, compute_uv=False), lambda x: tf.svd(x)[1] ** 2, lambda x: tf.svd(x)[2] ** 2]
    return _probe(tf, _random(1, 4, 3), *parts, order=1), _probe(tf, _random(1, 2, 3), *parts, order=1)


def singular_matrix_has_no_inverse(tf):
    tf.Session().run(tf.matrix_inverse([[1.0, 2.0], [2.0, 4.0]]))


def contractions(tf):
    w = tf.constant(_random(3, 2))
    return _probe(
        tf,
        _random(2, 2, 3),
        lambda x: tf.tensordot(x, w, 1),
        lambda x: tf.tensordot(x, w, [[0, -1], [1, 0]]),
        lambda x: tf.tensordot(w, w, 0) * x[0, 0, 0],
        lambda x: tf.einsum("bij,bkj->kib", x, x),
        lambda x: tf.einsum("abc,cd", x, w),
        lambda x: tf.einsum("abc,cd,ed->ea", x, w, w),
        lambda x: tf.einsum("...j,jk->...k", x, w),
        lambda x: tf.einsum("abc,cd->cad", x, w),
    )


def tensordot_of_unknown_rank(tf):
    x = tf.placeholder(tf.float64)
    return tf.Session().run(tf.tensordot(x, _random(3, 2), [[1], [0]]), {x: _random(2, 3, 4)})


def norms_and_moments(tf):
    return _probe(
        tf,
        _random(2, 3),
        tf.norm,
        lambda x: tf.norm(x, 1, 1),
        lambda x: tf.norm(x, 3, 0, True),
        lambda x: tf.norm(x, np.inf, [0, 1]),
        lambda x: tf.norm(x, 1, [0, 1]),
        lambda x: tf.nn.l2_normalize(x, 1),
        lambda x: tf.math.reduce_std(x, 1),
        lambda x: tf.nn.batch_normalization(x, *tf.nn.moments(x, [0]), None, x[0], 0.5),
        order=1,
    )


def masks_and_segments(tf):
    return _probe(
        tf,
        _random(3, 2),
        lambda x: tf.boolean_mask(x, [True, False, True]),
        lambda x: tf.boolean_mask(x, x > 0),
        lambda x: tf.boolean_mask(x, [False, True], axis=1),
        lambda x: tf.nn.embedding_lookup(x, [[2, 0]], max_norm=0.5),
        lambda x: tf.dynamic_partition(x, [1, 0, 1], 2)[1],
        lambda x: tf.unsorted_segment_mean(x, [2, 0, 2], 3),
        order=1,
    )


def counting(tf):
    x = tf.constant([[1.0, 0.0], [3.0, 5.0], [0.0, 2.0]])
    return tf.Session().run(
        [
            tf.segment_sum(x, [0, 0, 2]),
            tf.segment_mean(x, [0, 0, 2]),
            tf.nn.zero_fraction(x),
            tf.sequence_mask([1, 3]),
            tf.confusion_matrix([0, 2, 2], [1, 2, 2]),
            tf.confusion_matrix([0, 1], [1, 1], 3, tf.float32, weights=[0.5, 2]),
            tf.meshgrid([1, 2, 3], [4, 5]),
            tf.meshgrid([1, 2], [4], [5, 6], indexing="ij"),
        ]
    )


def formulas(tf):
    images = np.float32(_random(1, 1, 2, 5))
    return tf.Session().run(tf.nn.lrn(images, 1, 2.0, 0.5, 0.75)), _probe(
        tf,
        _random(2, 3),
        lambda x: tf.cross(x, x * x),
        tf.log_sigmoid,
        tf.nn.crelu,
        lambda x: tf.div_no_nan(x, tf.nn.relu(x) ** 2),
        lambda x: tf.nn.weighted_cross_entropy_with_logits(tf.sigmoid(x), x, 3.0),
        order=1,
    )
