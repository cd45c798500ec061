"""Layers and losses. A seeded draw after each shows that it counts as TensorFlow's nodes."""

import numpy as np


def _random(*shape):
    return np.random.RandomState(sum(shape)).randn(*shape).astype(np.float32)


def _seeded(tf, shape, *builders):
    """Each result's name and value, then the variables after one update, for a known and an unknown batch size."""
    found = []
    for batch in (shape[0], None):
        with tf.Graph().as_default():
            tf.set_random_seed(3)
            x, training = tf.placeholder(tf.float32, [batch, *shape[1:]]), tf.placeholder(tf.bool, [])
            results = [(build(x, training), tf.random_uniform([])) for build in builders]
            sess, feed = tf.Session(), {x: _random(*shape), training: True}
            sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
            values = sess.run(results, feed)
            sess.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), feed)
            variables = {v.name: sess.run(v) for v in tf.global_variables()}
            inferred = sess.run(results, {**feed, training: False})
            # Near zero, float32 rounding is larger than the tolerance, so move the results away from it.
            found.append(
                [[y.name for y, _ in results], [(y + np.float32(10), draw) for y, draw in values + inferred], variables]
            )
    return found


def dense_and_dropout(tf):
    layers, contrib = tf.layers, tf.contrib.layers
    return _seeded(
        tf,
        (2, 2, 3),
        lambda x, t: layers.dense(x, 2, tf.tanh),
        lambda x, t: layers.dense(layers.flatten(x), 2, "relu", False),
        lambda x, t: layers.dropout(x, 0.3, training=t),
        lambda x, t: contrib.dropout(x, 0.7),
        lambda x, t: contrib.fully_connected(
            contrib.flatten(x), 2, weights_regularizer=contrib.l1_l2_regularizer(0.1, 0.2)
        ),
        lambda x, t: contrib.fully_connected(x, 2, weights_initializer=contrib.variance_scaling_initializer()),
        lambda x, t: layers.dense(
            x, 2, kernel_initializer=tf.initializers.he_normal(), activity_regularizer=tf.nn.l2_loss
        ),
        lambda x, t: tf.losses.get_regularization_loss(),
    )


def convolutions(tf):
    layers, contrib = tf.layers, tf.contrib.layers
    return _seeded(
        tf,
        (1, 3, 3, 2),
        lambda x, t: layers.conv2d(x, 1, 2, 2, "same"),
        lambda x, t: layers.conv2d(x, 1, 2, dilation_rate=2),
        lambda x, t: layers.conv2d_transpose(x, 1, 3, 2),
        lambda x, t: layers.conv2d_transpose(x, 1, 2, 2, "same"),
        lambda x, t: layers.average_pooling2d(x, 2, 1),
        lambda x, t: contrib.max_pool2d(contrib.conv2d(x, 2, 2), 2),
    )


def batch_normalization(tf):
    normalize, contrib = tf.layers.batch_normalization, tf.contrib.layers.batch_norm
    builders = [
        lambda x, t: normalize(x, momentum=0.5, training=t),
        lambda x, t: normalize(x, training=True, scale=False),
        lambda x, t: normalize(x),
        lambda x, t: contrib(x, 0.5),
        lambda x, t: contrib(x, 0.5, is_training=t, updates_collections=None),
        lambda x, t: contrib(x, 0.5, scale=True, is_training=t),
    ]
    return _seeded(tf, (3, 2), *builders), _seeded(tf, (2, 2, 1, 2), *builders)


def weighted_losses(tf):
    losses, labels = tf.losses, [[0, 1, 0], [1, 0, 0]]
    return _seeded(
        tf,
        (2, 3),
        *(
            lambda x, t, how=how: losses.huber_loss(labels, x, [[2.0], [0.0]], reduction=how)
            for how in sorted(set(losses.Reduction.all()))
        ),
        lambda x, t: losses.softmax_cross_entropy(labels, x, label_smoothing=0.2),
        lambda x, t: losses.sigmoid_cross_entropy(labels, x, 2, 0.2),
        lambda x, t: losses.sparse_softmax_cross_entropy([[1], [0]], x),
        lambda x, t: losses.log_loss(labels, tf.sigmoid(x)),
        lambda x, t: losses.hinge_loss(labels, x),
        lambda x, t: losses.cosine_distance(labels, x, 1),
    )
