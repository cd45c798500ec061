"""A first lesson: what tensors, variables, ops and graphs look like when printed."""

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

hello = tf.constant("Hello, TensorFlow!")
node1, node2 = tf.constant(3.0, tf.float32), tf.constant(4.0)
node3 = tf.add(node1, node2, name="sum")
print("node1:", node1, "node2:", node2, [node3])
print(node3.op)
print(tf.get_default_graph().as_graph_def().node[1])

sess = tf.Session()
print(sess.run(hello), sess.run(hello).decode(), sess.run(node3))

state = tf.Variable(0, name="counter")
update = tf.assign(state, tf.add(state, tf.constant(1)))
print(state, state.name, state.dtype, update, repr(state.initializer), state.initial_value)
try:
    sess.run(state)
except tf.errors.FailedPreconditionError:
    print("Initialize first")
sess.run(state.initializer)
print([int(sess.run(update)) for _ in range(3)])

matrix = tf.Variable(np.arange(6.0).reshape(2, 3))
doubled = tf.Variable(matrix.initialized_value() * 2, name="doubled")
sess.run(tf.global_variables_initializer())
print(doubled, sess.run(doubled), sess.run(tf.rank(doubled)), sess.run(tf.shape(doubled)), matrix[0, 1:])
print(sess.run(matrix[0, 1].assign(9.0)))
print(sess.run(tf.matrix_inverse(tf.matmul(matrix, matrix, transpose_b=True))))

count = tf.while_loop(lambda i, total: i < 5, lambda i, total: (i + 1, total + i), [0, 0])
print(sess.run(count), sess.run(tf.cond(node1 < node2, lambda: node1, lambda: node2)))

other = tf.Graph()
with other.as_default():
    inside = tf.zeros((2, 2), dtype=tf.int32)
print(inside.graph is other, inside.graph is tf.get_default_graph(), other.get_operations())
