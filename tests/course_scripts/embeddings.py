"""Skip-gram word vectors, with negative samples drawn in NumPy."""

import math

import numpy as np
import tensorflow as tf

np.random.seed(0)
tf.set_random_seed(0)
words = "the king rules the land the queen rules the land a dog eats meat a cat eats fish".split()
vocabulary = sorted(set(words))
data = [vocabulary.index(word) for word in words]
pairs = np.array([(data[i], data[j]) for i in range(len(data)) for j in (i - 1, i + 1) if 0 <= j < len(data)])
size = 6

inputs = tf.placeholder(tf.int32, shape=[None])
contexts = tf.placeholder(tf.int32, shape=[None, 4])  # the true neighbour, then three others
with tf.device("/cpu:0"), tf.name_scope("embeddings"):
    embeddings = tf.Variable(tf.random_uniform([len(vocabulary), size], -1.0, 1.0))
    weights = tf.Variable(tf.truncated_normal([len(vocabulary), size], stddev=1.0 / math.sqrt(size)))
    embed = tf.nn.embedding_lookup(embeddings, inputs)
scores = tf.squeeze(tf.matmul(tf.gather(weights, contexts), embed[:, :, tf.newaxis]), [2])
targets = tf.one_hot(tf.zeros_like(inputs), depth=4)
loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=scores))

tvars = tf.trainable_variables()
grads, grad_norm = tf.clip_by_global_norm(tf.gradients(loss, tvars), 0.05)
rate = tf.Variable(0.0, trainable=False)
train_op = tf.train.AdagradOptimizer(rate).apply_gradients(zip(grads, tvars), tf.train.get_or_create_global_step())
print(embed, scores, type(grads[0]).__name__)

normalized = embeddings / tf.sqrt(tf.reduce_sum(tf.square(embeddings), 1, keep_dims=True))
valid = tf.constant(np.array([vocabulary.index("king"), vocabulary.index("dog")]), dtype=tf.int32)
similarity = tf.matmul(tf.nn.embedding_lookup(normalized, valid), normalized, transpose_b=True)

with tf.Session() as session:
    tf.global_variables_initializer().run()
    for epoch in range(4):
        session.run(tf.assign(rate, 2.0 * 0.9**epoch))
        for _ in range(15):
            noise = np.random.randint(len(vocabulary), size=(len(pairs), 3))
            feed = {inputs: pairs[:, 0], contexts: np.hstack([pairs[:, 1:], noise])}
            _, value, norm = session.run([train_op, loss, grad_norm], feed)
        print("Loss at step", tf.train.get_global_step().eval(), ":", value, norm)
    nearest = tf.nn.top_k(similarity, k=3)
    for row in nearest.indices.eval():
        print([vocabulary[index] for index in row])
    print(session.run(nearest).values)
