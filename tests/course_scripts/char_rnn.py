"""A two-layer LSTM learns a text letter by letter, carrying its state from batch to batch, and then writes."""

import numpy as np
import tensorflow as tf
from tensorflow.contrib import legacy_seq2seq, rnn

text = "the cat sat on the mat and the rat ran at the cat " * 12
letters = sorted(set(text))
data = np.array([letters.index(letter) for letter in text])
size, batch_size, steps = 24, 4, 12


class Model(object):
    def __init__(self, batch_size, steps):
        self.x = tf.placeholder(tf.int32, [batch_size, steps])
        self.y = tf.placeholder(tf.int32, [batch_size, steps])
        self.cell = rnn.MultiRNNCell([rnn.BasicLSTMCell(size) for _ in range(2)])
        self.initial_state = self.cell.zero_state(batch_size, tf.float32)
        embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [len(letters), size]), self.x)
        inputs = [tf.squeeze(one, [1]) for one in tf.split(embedded, steps, 1)]
        outputs, self.final_state = legacy_seq2seq.rnn_decoder(inputs, self.initial_state, self.cell, scope="rnnlm")
        output = tf.reshape(tf.concat(outputs, 1), [-1, size])
        logits = tf.matmul(output, tf.get_variable("w", [size, len(letters)])) + tf.get_variable("b", [len(letters)])
        self.probs = tf.nn.softmax(logits)
        loss = legacy_seq2seq.sequence_loss_by_example(
            [logits], [tf.reshape(self.y, [-1])], [tf.ones([batch_size * steps])]
        )
        self.cost = tf.reduce_sum(loss) / batch_size / steps


with tf.variable_scope("model", initializer=tf.random_uniform_initializer(-0.3, 0.3, seed=1)) as scope:
    model = Model(batch_size, steps)
with tf.variable_scope(scope, reuse=True):
    writer = Model(1, 1)
variables = tf.trainable_variables()
grads, _ = tf.clip_by_global_norm(tf.gradients(model.cost, variables), 5)
train_op = tf.train.AdamOptimizer(0.02).apply_gradients(zip(grads, variables))
for variable in variables:
    print(variable)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    rows = data.reshape(batch_size, -1)
    for epoch in range(6):
        state = sess.run(model.initial_state)
        for start in range(0, rows.shape[1] - steps, steps):
            feed = {model.x: rows[:, start : start + steps], model.y: rows[:, start + 1 : start + steps + 1]}
            for i, (c, h) in enumerate(model.initial_state):
                feed[c], feed[h] = state[i].c, state[i].h
            cost, state, _ = sess.run([model.cost, model.final_state, train_op], feed)
        print("epoch %d, loss %.3f" % (epoch, cost))

    random, state, written = np.random.RandomState(0), sess.run(writer.cell.zero_state(1, tf.float32)), "t"
    for _ in range(40):
        feed = {writer.x: [[letters.index(written[-1])]], writer.initial_state: state}
        probs, state = sess.run([writer.probs, writer.final_state], feed)
        written += letters[int(np.searchsorted(np.cumsum(probs[0]), random.rand() * probs.sum()))]
    print(written)
