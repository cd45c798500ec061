"""Train, save, build the graph afresh, restore and go on."""

import os

import numpy as np
import tensorflow as tf

train_x = np.linspace(-1, 1, 20)
train_y = 2 * train_x + np.random.RandomState(0).randn(20) * 0.3
if not os.path.exists("model"):
    os.makedirs("model")

for attempt in range(2):
    tf.reset_default_graph()
    X, Y = tf.placeholder("float"), tf.placeholder("float")
    W = tf.Variable(tf.random_normal([1], seed=1), name="weight")
    b = tf.Variable(0.0, name="bias")
    global_step = tf.Variable(0, name="global_step", trainable=False)
    cost = tf.square(Y - (tf.multiply(X, W) + b))
    train_op = tf.train.AdamOptimizer(0.02).minimize(cost, global_step=global_step)
    saver = tf.train.Saver(tf.global_variables(), max_to_keep=2)

    with tf.Session() as sess:
        ckpt = tf.train.get_checkpoint_state("./model")
        if ckpt and tf.train.checkpoint_exists(ckpt.model_checkpoint_path):
            saver.restore(sess, ckpt.model_checkpoint_path)
            print("Resuming from", ckpt.model_checkpoint_path.split("-")[-1])
        else:
            print(sess.run(tf.report_uninitialized_variables()))
            sess.run(tf.global_variables_initializer())
        for _ in range(3):
            for x, y in zip(train_x, train_y):
                sess.run(train_op, feed_dict={X: x, Y: y})
            path = saver.save(sess, "./model/line.ckpt", global_step=global_step)
            print("Saved in file: %s" % path, W.eval(), b.eval())
        print([os.path.basename(path) for path in saver.last_checkpoints], os.path.isfile(path + ".index"))

reader = tf.train.NewCheckpointReader(tf.train.latest_checkpoint("model"))
for key, shape in sorted(reader.get_variable_to_shape_map().items()):
    print("tensor_name: ", key, shape, reader.get_tensor(key))

tf.reset_default_graph()
slope = tf.get_variable("slope", [1])
with tf.Session() as sess:
    try:
        tf.train.Saver().restore(sess, path)
    except tf.errors.NotFoundError:
        print("No variable of that name was saved")
    tf.train.Saver({"weight": slope}).restore(sess, path)
    print("slope : %s" % slope.eval())
