"""Logistic regression, with the training set and the test set going through one iterator."""

import sys

import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

tf.set_random_seed(1)
mnist = input_data.read_data_sets(sys.argv[1], one_hot=True, validation_size=20)
batch_size = 32

train_data = tf.data.Dataset.from_tensor_slices((mnist.train.images, mnist.train.labels))
train_data = train_data.shuffle(100).batch(batch_size)
test_data = tf.data.Dataset.from_tensor_slices((mnist.test.images, mnist.test.labels)).batch(batch_size)
print(train_data)

iterator = tf.data.Iterator.from_structure(train_data.output_types, train_data.output_shapes)
img, label = iterator.get_next()
train_init = iterator.make_initializer(train_data)
test_init = iterator.make_initializer(test_data)
print(img, label)

w = tf.get_variable("weights", shape=(784, 10), initializer=tf.random_normal_initializer(0, 0.01))
b = tf.get_variable("bias", shape=(1, 10), initializer=tf.zeros_initializer())
logits = tf.matmul(img, w) + b
loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits=logits, labels=label))
optimizer = tf.train.GradientDescentOptimizer(0.05).minimize(loss)
correct = tf.reduce_sum(tf.cast(tf.equal(tf.argmax(logits, 1), tf.argmax(label, 1)), tf.float32))

writer = tf.summary.FileWriter("./graphs/logreg", tf.get_default_graph())
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for epoch in range(5):
        sess.run(train_init)
        total_loss, n_batches = 0, 0
        try:
            while True:
                _, batch_loss = sess.run([optimizer, loss])
                total_loss += batch_loss
                n_batches += 1
        except tf.errors.OutOfRangeError:
            pass
        print("Average loss epoch {0}: {1:.5f}".format(epoch, total_loss / n_batches))

    sess.run(test_init)
    total_correct = 0
    try:
        while True:
            total_correct += sess.run(correct)
    except tf.errors.OutOfRangeError:
        pass
    print("Accuracy {0:.3f}".format(total_correct / mnist.test.num_examples))
writer.close()
