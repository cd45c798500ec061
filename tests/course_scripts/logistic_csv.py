"""Logistic regression from a CSV file, read with pandas."""

from __future__ import division, print_function

import numpy as np
import pandas as pd
import tensorflow as tf

tf.set_random_seed(777)
rng = np.random.RandomState(1)
hours, sleep = rng.uniform(0, 10, 60), rng.uniform(4, 9, 60)
passed = (hours + sleep + rng.randn(60) > 11).astype(int)
pd.DataFrame({"hours": hours, "sleep": sleep, "passed": passed}).to_csv("exam.csv", index=False)

frame = pd.read_csv("exam.csv")
features = frame[["hours", "sleep"]]
features = (features - features.mean()) / features.std()

X = tf.placeholder("float", shape=(None, features.shape[1]))
Y = tf.placeholder("float")
W = tf.Variable(tf.random_normal([2, 1]), name="weight")
b = tf.Variable(tf.random_normal([1]), name="bias")
hypothesis = tf.squeeze(tf.div(1.0, 1.0 + tf.exp(-(tf.matmul(X, W) + b))))
cost = -tf.reduce_mean(Y * tf.log(hypothesis) + (1 - Y) * tf.log(1 - hypothesis))
train = tf.train.GradientDescentOptimizer(learning_rate=0.5).minimize(cost)
predicted = tf.cast(hypothesis > 0.5, dtype=tf.float32)
accuracy = tf.reduce_mean(tf.cast(tf.equal(predicted, Y), dtype=tf.float32))
print(X, Y, W, hypothesis, cost, sep="\n")

if int(tf.__version__.split(".")[1]) < 12 and int(tf.__version__.split(".")[0]) < 1:
    init = tf.initialize_all_variables()
else:
    init = tf.global_variables_initializer()

with tf.Session() as sess:
    sess.run(init)
    feed = {X: features, Y: frame["passed"]}
    for step in range(101):
        cost_val, _ = sess.run([cost, train], feed_dict=feed)
        if step % 25 == 0:
            print(step, cost_val, sess.run(W).T, b.eval())
    print("Accuracy:", accuracy.eval(feed_dict=feed))
    print("One student:", sess.run(hypothesis, feed_dict={X: features.iloc[3:4]}))
    print("Mean hours:", sess.run(tf.reduce_mean(tf.constant(frame["hours"].values))))
