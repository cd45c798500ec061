"""XOR with one hidden layer: first with an optimizer, then with the derivatives written out."""

import numpy as np
import tensorflow as tf

tf.set_random_seed(42)
x_data = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], dtype=np.float32)
y_data = [[0], [1], [1], [0]]

x_ = tf.placeholder(tf.float32, shape=[4, 2], name="x-input")
y_ = tf.placeholder(tf.float32, shape=[4, 1], name="y-input")
theta1 = tf.Variable(tf.random_uniform([2, 4], -1, 1), name="Theta1")
theta2 = tf.Variable(tf.random_uniform([4, 1], -1, 1), name="Theta2")
bias1 = tf.Variable(tf.zeros([4]), name="Bias1")
bias2 = tf.Variable(tf.zeros([1]), name="Bias2")

with tf.name_scope("layer2") as scope:
    hidden = tf.tanh(tf.matmul(x_, theta1) + bias1)
with tf.name_scope("layer3") as scope:
    output = tf.nn.sigmoid(tf.add(tf.matmul(hidden, theta2), bias2))
with tf.name_scope("cost") as scope:
    cost = tf.reduce_mean(((y_ * tf.log(output)) + ((1 - y_) * tf.log(1.0 - output))) * -1)

print(scope)
for op in tf.get_default_graph().get_operations():
    print(op.name, op.type, [tensor.name for tensor in op.inputs])

d_output = (output - y_) / 4
d_hidden = tf.matmul(d_output, tf.transpose(theta2)) * (1 - hidden**2)
by_hand = [
    tf.assign(theta2, theta2 - tf.matmul(hidden, d_output, transpose_a=True)),
    tf.assign(bias2, bias2 - tf.reduce_sum(d_output, reduction_indices=[0])),
]
print(d_hidden, by_hand)
with tf.name_scope("train"):
    train_step = tf.train.MomentumOptimizer(0.3, 0.9).minimize(cost)

sess = tf.Session()
sess.run(tf.initialize_all_variables())
feed = {x_: x_data, y_: y_data}
for i in range(200):
    sess.run(train_step, feed_dict=feed)
    if i % 50 == 0:
        print("Epoch ", i, "cost ", sess.run(cost, feed_dict=feed))
sess.run(by_hand, feed)
print(sess.run(tf.round(output), feed), sess.run(theta2))
sess.close()
