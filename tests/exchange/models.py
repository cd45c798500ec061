"""Models that between them use every family of ops. Each takes `tf` and a maker of its input, whose values are
between 0 and 1, and returns its output and an optimizer."""


def _ids(tf, x, count):
    return tf.cast(x * count, tf.int32)


def activations(tf, x):
    h = tf.layers.dense(x(4), 5)
    functions = [tf.nn.elu, tf.nn.selu, tf.nn.softplus, tf.nn.softsign, tf.nn.relu6, tf.nn.leaky_relu, tf.tanh]
    return tf.add_n([f(h) for f in [*functions, tf.sigmoid]]) / 8, tf.train.RMSPropOptimizer(0.05, momentum=0.5)


def elementary(tf, x):
    h = tf.square(tf.layers.dense(x(3), 3)) + 0.5
    terms = [tf.sqrt(h), tf.rsqrt(h), tf.reciprocal(h), tf.log(h), tf.exp(-h), tf.sin(h), tf.pow(h, 1.5), tf.atan(h)]
    chosen = tf.where(h > 0.6, tf.maximum(h, 0.7), tf.abs(h - 1))
    return tf.stack([*terms, chosen, tf.clip_by_value(h, 0, 0.8)], 1), tf.train.AdadeltaOptimizer(5.0)


def reductions(tf, x):
    h = tf.layers.dense(x(3, 4), 4)
    parts = [tf.reduce_max(h, 1), tf.reduce_prod(h, 1), tf.reduce_logsumexp(h, 1), tf.reduce_mean(tf.cumsum(h, 2), -2)]
    return tf.concat([*parts, tf.norm(h, axis=2), tf.nn.top_k(h[:, 0], 2).values], 1), tf.train.AdagradOptimizer(0.1)


def arrays(tf, x):
    h = tf.reshape(tf.layers.dense(x(4), 12), [-1, 3, 4])
    left, right = tf.split(tf.transpose(h, [0, 2, 1]), 2, 1)
    h = tf.pad(tf.tile(left * tf.reverse(right, [1]), [1, 2, 1]), [[0, 0], [1, 1], [1, 0]], "REFLECT")
    rows = tf.unstack(tf.slice(tf.pad(h, [[0, 0], [0, 1], [1, 0]]), [0, 1, 1], [-1, 3, -1]), 3, 1)
    picked = tf.gather(h, [2, 0, 2], axis=1)[:, 1, ::-1]
    return rows[0] + rows[2] * picked, tf.train.MomentumOptimizer(0.1, 0.9, use_nesterov=True)


def embeddings(tf, x):
    ids = _ids(tf, x(3), 9)
    words = tf.nn.embedding_lookup(tf.get_variable("words", [9, 4]), ids)
    return tf.layers.dense(tf.reduce_sum(words, 1), 2) + tf.one_hot(ids[:, 0] % 2, 2), tf.train.AdamOptimizer(0.05)


def sparse_rows(tf, x):
    ids = _ids(tf, x(2), 6)
    rows = tf.gather(tf.get_variable("table", [6, 3]), ids[:, 0])
    sums = tf.unsorted_segment_sum(rows, ids[:, 1], 6)
    return tf.gather_nd(sums, ids[:, 1:]) * rows, tf.train.RMSPropOptimizer(0.1, centered=True)


def cross_entropies(tf, x):
    inputs = x(2, 3)
    logits, classes = tf.layers.dense(inputs, 3), _ids(tf, inputs[..., 0], 3)
    sparse = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=classes, logits=logits)
    dense = tf.nn.softmax_cross_entropy_with_logits_v2(labels=tf.nn.softmax(inputs), logits=logits)
    binary = tf.nn.sigmoid_cross_entropy_with_logits(labels=inputs, logits=tf.nn.log_softmax(logits, 1))
    return sparse + dense + binary[..., 0], tf.train.AdamOptimizer(0.05)


def images(tf, x):
    h = tf.layers.conv2d(x(8, 8, 2), 3, 3, padding="same", dilation_rate=2, activation=tf.nn.relu)
    h = tf.layers.average_pooling2d(tf.nn.lrn(h, 1), 3, 2, "same")
    h = tf.layers.conv2d_transpose(tf.layers.conv2d(h, 2, 2, strides=2), 2, 3, strides=2, padding="same")
    return tf.layers.flatten(tf.layers.max_pooling2d(h, 2, 1)), tf.train.GradientDescentOptimizer(0.1)


def batch_norm(tf, x):
    h = tf.layers.batch_normalization(tf.layers.conv2d(x(4, 4, 1), 3, 2, use_bias=False), training=True)
    h = tf.layers.batch_normalization(h, training=False)
    h = tf.layers.batch_normalization(tf.layers.dense(tf.layers.flatten(h), 2, use_bias=False), training=True)
    return h, tf.train.MomentumOptimizer(0.05, 0.9)


def matrices(tf, x):
    h = tf.layers.dense(x(3, 3), 3)
    a = tf.matmul(h, h, transpose_b=True) + tf.eye(3)
    solved = tf.matrix_solve(a, h) + tf.matrix_inverse(a) + tf.cholesky(a) + tf.matrix_band_part(h, 0, -1)
    mixed = tf.tensordot(solved, tf.diag(tf.get_variable("d", [3])), 1) + tf.einsum("bij,bjk->bik", h, solved)
    return tf.matrix_diag_part(mixed) / tf.matrix_determinant(a)[:, None], tf.train.AdagradOptimizer(0.05)


def noise_and_effects(tf, x):
    """A session draws afresh from the seed, so the noise must not reach the output."""
    h = tf.check_numerics(tf.layers.dense(x(3), 2), "h")
    tf.summary.histogram("noisy", tf.nn.dropout(h, rate=0.5, seed=1) + tf.random_normal(tf.shape(h), seed=2))
    average = tf.train.ExponentialMovingAverage(0.5)
    tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, average.apply([tf.reduce_mean(h)]))
    tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, tf.Assert(tf.reduce_all(h < 1e6), ["too large"]))
    rate = tf.train.exponential_decay(0.2, tf.train.get_or_create_global_step(), 2, 0.5, staircase=True)
    return h, tf.train.GradientDescentOptimizer(rate)
