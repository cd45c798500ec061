"""Activations and losses off the common path, and the random numbers drawn after them."""


def leaky_relu_with_a_steep_leak(tf):
    x = tf.constant([1.0, -1.0])
    y = tf.nn.leaky_relu(x, 1.5)
    return tf.Session().run([y, tf.gradients(y, x)])


def seeded_draws_after_softmax_and_cross_entropies(tf):
    tf.set_random_seed(3)
    draws = []
    for shape in ([None, 3], [2, 2, 3], [None, 2, 3]):
        logits, classes = tf.placeholder(tf.float32, shape), tf.placeholder(tf.int32, shape[:-1])
        tf.nn.softmax_cross_entropy_with_logits(labels=logits, logits=logits)
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=classes, logits=logits)
        tf.nn.softmax(logits, axis=0)
        tf.nn.log_softmax(logits, axis=-2)
        draws.append(tf.random_uniform([]))
    return tf.Session().run(draws)
