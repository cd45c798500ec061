"""MonitoredTrainingSession with a hook of one's own: stop at a step, resume, and stop when the input runs out."""

import os

import numpy as np
import tensorflow as tf

points = np.random.RandomState(0).rand(60, 2).astype(np.float32)
heights = points.dot([[3], [-1]]).astype(np.float32) + 0.5


class LoggerHook(tf.train.SessionRunHook):
    def __init__(self, loss):
        self.loss = loss

    def begin(self):
        self._step = -1

    def before_run(self, run_context):
        self._step += 1
        return tf.train.SessionRunArgs(self.loss)

    def after_run(self, run_context, run_values):
        if self._step % 20 == 0:
            print("run %d, loss = %.4f" % (self._step, run_values.results))


for last_step in [50, 1000]:
    with tf.Graph().as_default():
        global_step = tf.train.get_or_create_global_step()
        x, y = tf.train.batch(tf.train.slice_input_producer([points, heights], num_epochs=10, seed=5), 8)
        guess = tf.layers.dense(x, 1, kernel_initializer=tf.random_normal_initializer(seed=1))
        loss = tf.losses.mean_squared_error(y, guess)
        tf.summary.scalar("loss", loss)
        train_op = tf.train.AdamOptimizer(0.05).minimize(loss, global_step=global_step)
        hooks = [tf.train.StopAtStepHook(last_step=last_step), tf.train.NanTensorHook(loss), LoggerHook(loss)]
        with tf.train.MonitoredTrainingSession(checkpoint_dir="train_dir", hooks=hooks) as mon_sess:
            while not mon_sess.should_stop():
                mon_sess.run(train_op)
    state = tf.train.get_checkpoint_state("train_dir")
    print([os.path.basename(path) for path in state.all_model_checkpoint_paths])
    print(tf.train.load_variable("train_dir", "dense/kernel").ravel())
