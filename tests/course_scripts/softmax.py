"""A softmax classifier of images, as in a first MNIST lesson."""

import sys

import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

tf.set_random_seed(0)
mnist = input_data.read_data_sets(sys.argv[1], one_hot=True, validation_size=20)
print(mnist.train.images.shape, mnist.train.labels.dtype, mnist.test.num_examples)

sess = tf.InteractiveSession()
x = tf.placeholder(tf.float32, [None, 784])
W = tf.Variable(tf.zeros([784, 10]))
b = tf.Variable(tf.zeros([10]))
y = tf.nn.softmax(tf.matmul(x, W) + b)
y_ = tf.placeholder(tf.float32, [None, 10])
cross_entropy = tf.reduce_mean(-tf.reduce_sum(y_ * tf.log(tf.clip_by_value(y, 1e-10, 1.0)), reduction_indices=[1]))
train_step = tf.train.GradientDescentOptimizer(0.02).minimize(cross_entropy)
tf.global_variables_initializer().run()

for i in range(60):
    batch_xs, batch_ys = mnist.train.next_batch(50)
    train_step.run({x: batch_xs, y_: batch_ys})
    if i % 20 == 0:
        correct_prediction = tf.equal(tf.argmax(y, 1), tf.arg_max(y_, dimension=1))
        accuracy = tf.reduce_mean(tf.cast(correct_prediction, "float"))
        print(accuracy, accuracy.eval({x: batch_xs, y_: batch_ys}), cross_entropy.eval({x: batch_xs, y_: batch_ys}))

print("Test accuracy: %g" % accuracy.eval(feed_dict={x: mnist.test.images, y_: mnist.test.labels}))
print("Label:", sess.run(tf.argmax(mnist.test.labels[3:4], 1)))
print("Prediction:", sess.run(tf.argmax(y, 1), feed_dict={x: mnist.test.images[3:4]}))
labels = tf.argmax(mnist.test.labels[:30], axis=1)
print(sess.run(tf.confusion_matrix(labels, tf.argmax(y, 1), 10), {x: mnist.test.images[:30]}))
