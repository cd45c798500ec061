"""Common ops. Run by TensorFlow 1.15.5, this prints graphdef.pbtxt."""

import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 2], name="x")
w = tf.Variable(tf.zeros([2, 2]), name="w")
y = tf.nn.relu(tf.matmul(x, w) + [0.1, 2.0]) * 0.1
tf.summary.scalar("loss", tf.reduce_mean(tf.cast(y, tf.float64)))
tf.equal(tf.argmax(tf.concat([x, y], 0), 1), 1)
tf.reshape(tf.transpose(w, [1, 0]), [-1])[0]
tf.random_normal([2], seed=3)
tf.assign_add(w, [[2.0, 2.0], [2.0, 2.0]])
tf.constant(["é\n", "</script>"]), tf.constant([True, False]), tf.placeholder(tf.bool)
tf.global_variables_initializer()
print(tf.get_default_graph().as_graph_def(), end="")
