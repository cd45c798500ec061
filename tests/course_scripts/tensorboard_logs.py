"""Summaries for TensorBoard, read back from the event file."""

import glob
import sys

import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

tf.set_random_seed(9)
mnist = input_data.read_data_sets(sys.argv[1], one_hot=True, validation_size=20)


def variable_summaries(var):
    with tf.name_scope("summaries"):
        mean = tf.reduce_mean(var)
        tf.summary.scalar("mean", mean)
        tf.summary.scalar("std dev", tf.sqrt(tf.reduce_mean(tf.square(var - mean))))
        tf.summary.histogram(var.name, var)


with tf.name_scope("input"):
    x = tf.placeholder(tf.float32, [None, 784], name="x-input")
    y_ = tf.placeholder(tf.float32, [None, 10], name="y-input")
    tf.summary.image("input", tf.reshape(x, [-1, 28, 28, 1]), 2)
with tf.name_scope("layer"):
    weights = tf.Variable(tf.truncated_normal([784, 10], stddev=0.1), name="W")
    variable_summaries(weights)
    y = tf.matmul(x, weights)
loss = tf.losses.softmax_cross_entropy(onehot_labels=y_, logits=y)
print(tf.summary.scalar("loss", loss))
optimizer = tf.train.AdadeltaOptimizer(1.0)
grads = list(zip(tf.gradients(loss, tf.trainable_variables()), tf.trainable_variables()))
train_step = optimizer.apply_gradients(grads_and_vars=grads)
for grad, var in grads:
    tf.summary.histogram(var.op.name + "/gradient", grad)
merged = tf.summary.merge_all()
print(merged)

with tf.Session() as sess:
    writer = tf.summary.FileWriter("logs/train", graph=tf.get_default_graph())
    sess.run(tf.global_variables_initializer())
    for i in range(3):
        xs, ys = mnist.train.next_batch(30)
        summary = sess.run(merged, feed_dict={x: xs, y_: ys})
        options, metadata = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), tf.RunMetadata()
        sess.run(train_step, feed_dict={x: xs, y_: ys}, options=options, run_metadata=metadata)
        writer.add_run_metadata(metadata, "step%03d" % i)
        writer.add_summary(summary, i)
    writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="by_hand", simple_value=0.25)]), global_step=3)
    writer.close()

for event in tf.train.summary_iterator(glob.glob("logs/train/events.out.tfevents.*")[0]):
    for value in event.summary.value:
        print(event.step, value.tag, value.simple_value, value.histo.num, value.histo.max, value.image.height)
