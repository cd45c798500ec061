"""Sampled losses and their samplers, and sparse_to_dense."""

import numpy as np


def _wave(*shape):
    return np.sin(np.arange(np.prod(shape), dtype=np.float32)).reshape(shape)


def _draws(tf, sampler, *settings):
    drawn, sess = [sampler([[0, 3], [7, 1]], 2, *setting) for setting in settings], tf.Session()
    return [sess.run(drawn) for _ in range(12)][::5]


def log_uniform_samples(tf):
    settings = [(5, True, 50000, 1), (5, False, 8, 2), (30, True, 30, 3), (1, True, 8, 0)]
    return _draws(tf, tf.nn.log_uniform_candidate_sampler, *settings)


def uniform_samples_with_only_the_graphs_seed(tf):
    tf.set_random_seed(4)
    return _draws(tf, tf.nn.uniform_candidate_sampler, (5, True, 50000), (5, False, 8), (8, True, 8))


def more_unique_samples_than_classes_are_refused(tf):
    tf.Session().run(tf.nn.log_uniform_candidate_sampler([[0]], 1, 5, True, 4))


def labels_must_be_a_matrix(tf):
    tf.nn.nce_loss(_wave(8, 3), _wave(8), tf.constant([1, 2]), _wave(2, 3), 3, 8)


def labels_must_have_num_true_columns(tf):
    tf.Session().run(tf.nn.log_uniform_candidate_sampler([[0, 1]], 1, 2, True, 4))


def _trained(tf, loss_of, optimizer, num_true=1, **options):
    tf.set_random_seed(2)
    table, weights, biases = tf.Variable(_wave(12, 3)), tf.Variable(_wave(3, 12).T), tf.Variable(_wave(12))
    ids, labels = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.float32, [None, num_true])
    loss = loss_of(weights, biases, labels, tf.nn.embedding_lookup(table, ids), 4, 12, num_true, **options)
    kinds = [type(grad).__name__ for grad in tf.gradients(loss, [table, weights, biases])]
    train, sess, random = optimizer.minimize(tf.reduce_mean(loss)), tf.Session(), np.random.RandomState(0)
    sess.run(tf.global_variables_initializer())
    for _ in range(30):
        last, _ = sess.run(
            [loss, train], {ids: random.randint(12, size=5), labels: random.randint(12, size=(5, num_true))}
        )
    return kinds, str(loss.shape), last, [value + 4 for value in sess.run([table, weights, biases])]


def nce_training(tf):
    return _trained(tf, tf.nn.nce_loss, tf.train.MomentumOptimizer(0.05, 0.9))


def nce_training_with_two_labels_and_no_hits(tf):
    return _trained(tf, tf.nn.nce_loss, tf.train.AdamOptimizer(0.01), 2, remove_accidental_hits=True)


def sampled_softmax_training(tf):
    return _trained(tf, tf.nn.sampled_softmax_loss, tf.train.AdagradOptimizer(0.1))


def sampled_softmax_training_with_hits_and_a_seed(tf):
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    return _trained(tf, tf.nn.sampled_softmax_loss, optimizer, 3, remove_accidental_hits=False, seed=5)


def given_samples_may_repeat(tf):
    sampled = [1, 4, 1, 2], [[0.3], [0.2]], [0.25, 0.1, 0.25, 0.05]
    arguments = [tf.constant(_wave(8, 3))], _wave(8), tf.constant([[1], [4]]), _wave(2, 3), 4, 8, 1, sampled
    return tf.Session().run([tf.nn.nce_loss(*arguments), tf.nn.sampled_softmax_loss(*arguments)])


def sparse_to_dense_values(tf):
    labels = tf.constant([[2], [0]])
    cells = tf.concat([tf.expand_dims(tf.range(2), 1), labels], 1)
    results = [
        tf.sparse_to_dense(cells, tf.stack([tf.size(labels), 3]), 1.0, 0.0),
        tf.sparse_to_dense(1, [3], 5),
        tf.sparse_to_dense([2, 0, 2], [3], ["a", "b", "c"], "", validate_indices=False),
    ]
    return tf.Session().run(results), [str(result.shape) for result in results]


def sparse_to_dense_gradients(tf):
    values, default = tf.constant([1.0, 2.0]), tf.constant(3.0)
    return tf.Session().run(
        tf.gradients(tf.sparse_to_dense([[0, 1], [1, 1]], [2, 2], values, default) ** 2, [values, default])
    )


def sparse_to_dense_wants_sorted_indices(tf):
    tf.Session().run(tf.sparse_to_dense([2, 0], [3], 1))


def sparse_to_dense_checks_bounds(tf):
    tf.Session().run(tf.sparse_to_dense([3], [3], 1, validate_indices=False))
