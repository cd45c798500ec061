"""tf.layers with batch normalization, clipped gradients and a streaming accuracy."""

import sys
from functools import partial

import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data
from tensorflow.python.framework import ops

tf.logging.set_verbosity(tf.logging.ERROR)
ops.reset_default_graph()
tf.set_random_seed(42)
mnist = input_data.read_data_sets(sys.argv[1], validation_size=20)

X = tf.placeholder(tf.float32, shape=(None, 28 * 28), name="X")
y = tf.placeholder(tf.int32, shape=(None), name="y")
training = tf.placeholder_with_default(False, shape=(), name="training")

with tf.name_scope("dnn"):
    dense = partial(
        tf.layers.dense,
        kernel_initializer=tf.contrib.layers.variance_scaling_initializer(),
        kernel_regularizer=tf.contrib.layers.l1_regularizer(1e-4),
    )
    conv = tf.layers.conv2d(tf.reshape(X, [-1, 28, 28, 1]), filters=3, kernel_size=[5, 5], strides=2, use_bias=False)
    conv = tf.nn.elu(tf.layers.batch_normalization(conv, training=training, momentum=0.6))
    flat = tf.layers.flatten(tf.layers.average_pooling2d(conv, 2, 2))
    hidden = tf.layers.batch_normalization(dense(flat, 16, name="hidden1", use_bias=False), training=training)
    hidden = tf.layers.dropout(tf.nn.relu(hidden), rate=0.2, training=training)
    logits = dense(hidden, 10, name="outputs")
    print(conv, flat, hidden, logits, sep="\n")

with tf.name_scope("loss"):
    loss = tf.losses.sparse_softmax_cross_entropy(labels=y, logits=logits) + tf.losses.get_regularization_loss()

with tf.name_scope("train"), tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
    optimizer = tf.train.RMSPropOptimizer(0.01, momentum=0.5)
    pairs = optimizer.compute_gradients(loss)
    training_op = optimizer.apply_gradients([(tf.clip_by_value(grad, -0.5, 0.5), var) for grad, var in pairs])

accuracy, update = tf.metrics.accuracy(y, tf.argmax(logits, axis=1))
print([v.name for v in tf.global_variables() + tf.local_variables()])

with tf.Session() as sess:
    sess.run(tf.group(tf.global_variables_initializer(), tf.local_variables_initializer()))
    for epoch in range(3):
        for _ in range(5):
            X_batch, y_batch = mnist.train.next_batch(30)
            sess.run(training_op, feed_dict={training: True, X: X_batch, y: y_batch})
        sess.run(update, {X: mnist.validation.images, y: mnist.validation.labels})
        print(epoch, "Loss:", loss.eval({X: X_batch, y: y_batch}), "Accuracy so far:", accuracy.eval())
    print(sess.run("batch_normalization/moving_variance:0"))
    print(tf.get_default_graph().get_tensor_by_name("outputs/bias:0").eval())
