"""Telling rising sequences from random ones. They differ in length, so each is padded and says how long it is."""

import numpy as np
import tensorflow as tf

random, longest = np.random.RandomState(0), 12


def batch(count):
    lengths, labels = random.randint(3, longest + 1, count), random.randint(2, size=count)
    rising = (random.randint(10, size=(count, 1)) + np.arange(longest)) / 20.0
    values = np.where(labels[:, None], rising, random.rand(count, longest)) * (np.arange(longest) < lengths[:, None])
    return {x: values[..., None], y: labels, seqlen: lengths}


x = tf.placeholder(tf.float32, [None, None, 1])
y, seqlen = tf.placeholder(tf.int64, [None]), tf.placeholder(tf.int32, [None])
keep_prob = tf.placeholder_with_default(1.0, [])
tf.get_variable_scope().set_initializer(tf.orthogonal_initializer(seed=5))
cell = tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.LSTMCell(16), output_keep_prob=keep_prob, seed=1)
outputs, state = tf.nn.dynamic_rnn(cell, x, sequence_length=seqlen, dtype=tf.float32)
print(outputs.shape, state.h.shape, cell.state_size)
last = tf.gather(tf.reshape(outputs, [-1, 16]), tf.range(tf.shape(x)[0]) * tf.shape(x)[1] + seqlen - 1)
logits = tf.layers.dense(last, 2)
cost = tf.losses.sparse_softmax_cross_entropy(y, logits)
train = tf.train.RMSPropOptimizer(0.02).minimize(cost)

with tf.Session() as sess:
    tf.global_variables_initializer().run()
    for step in range(60):
        _, value = sess.run([train, cost], {keep_prob: 0.9, **batch(32)})
        if step % 15 == 0:
            print(step, "%.4f" % value)
    print("Test loss: %.4f" % cost.eval(batch(200)))
