"""Skip-gram word2vec with noise-contrastive estimation, and its vectors saved for the Projector."""

import collections
import math
import os

import numpy as np
import tensorflow as tf
from tensorflow.contrib.tensorboard.plugins import projector

np.random.seed(0)
tf.set_random_seed(0)
topics = [
    "king queen prince castle crown throne knight duke".split(),
    "dog cat horse cow sheep goat pig hen".split(),
    "red green blue yellow black white pink brown".split(),
]
words = [word for _ in range(200) for word in ["the", *np.random.choice(topics[np.random.randint(3)], 8)]]
vocabulary = [str(word) for word, _ in collections.Counter(words).most_common()]
data = np.array([vocabulary.index(word) for word in words])
batch_size, embedding_size, num_sampled, log_dir = 64, 8, 6, "log"


def generate_batch():
    centres = np.random.randint(2, len(data) - 2, batch_size)
    return data[centres], data[centres + np.random.choice([-2, -1, 1, 2], batch_size), None]


train_inputs = tf.placeholder(tf.int32, shape=[batch_size])
train_labels = tf.placeholder(tf.int32, shape=[batch_size, 1])
with tf.device("/cpu:0"):
    embeddings = tf.Variable(tf.random_uniform([len(vocabulary), embedding_size], -1.0, 1.0), name="embeddings")
    embed = tf.nn.embedding_lookup(embeddings, train_inputs)
    nce_weights = tf.Variable(
        tf.truncated_normal([len(vocabulary), embedding_size], stddev=1 / math.sqrt(embedding_size))
    )
    nce_biases = tf.Variable(tf.zeros([len(vocabulary)]))
with tf.name_scope("loss"):
    loss = tf.reduce_mean(tf.nn.nce_loss(nce_weights, nce_biases, train_labels, embed, num_sampled, len(vocabulary)))
tf.summary.scalar("loss", loss)
optimizer = tf.train.GradientDescentOptimizer(1.0).minimize(loss)

normalized = embeddings / tf.sqrt(tf.reduce_sum(tf.square(embeddings), 1, keepdims=True))
similarity = tf.matmul(normalized, normalized, transpose_b=True)
merged, saver = tf.summary.merge_all(), tf.train.Saver()

with tf.Session() as session:
    writer = tf.summary.FileWriter(log_dir, session.graph)
    tf.global_variables_initializer().run()
    average_loss = 0
    for step in range(1, 601):
        batch_inputs, batch_labels = generate_batch()
        _, summary, value = session.run(
            [optimizer, merged, loss], {train_inputs: batch_inputs, train_labels: batch_labels}
        )
        writer.add_summary(summary, step)
        average_loss += value / 100
        if step % 100 == 0:
            print("Average loss at step", step, ":", average_loss)
            average_loss = 0
    for word in ("king", "dog", "red"):
        nearest = (-similarity.eval()[vocabulary.index(word)]).argsort()[1:4]
        print("Nearest to", word, ":", [vocabulary[index] for index in nearest])

    with open(os.path.join(log_dir, "metadata.tsv"), "w") as file:
        file.write("\n".join(vocabulary) + "\n")
    saver.save(session, os.path.join(log_dir, "model.ckpt"))
    config = projector.ProjectorConfig()
    embedding = config.embeddings.add()
    embedding.tensor_name = embeddings.name
    embedding.metadata_path = os.path.join(log_dir, "metadata.tsv")
    projector.visualize_embeddings(writer, config)
    print(config, os.path.exists(os.path.join(log_dir, "projector_config.pbtxt")))
