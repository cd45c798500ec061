"""k-means, and then nearest neighbours among its points."""

import numpy as np
import tensorflow as tf

np.random.seed(7)
tf.set_random_seed(7)
k = 3
points = [[np.random.normal(3 * (i % k), 0.6), np.random.normal(i % k % 2, 0.4)] for i in range(90)]

vectors = tf.constant(points)
centroids = tf.Variable(tf.slice(tf.random_shuffle(vectors), [0, 0], [k, -1]))
expanded_vectors, expanded_centroids = tf.expand_dims(vectors, 0), tf.expand_dims(centroids, dim=1)
print(expanded_vectors.get_shape(), expanded_centroids.shape, repr(vectors.shape))
distances = tf.reduce_sum(tf.square(tf.subtract(expanded_vectors, expanded_centroids)), 2)
assignments = tf.argmin(distances, 0)

members = [tf.gather(vectors, tf.reshape(tf.where(tf.equal(assignments, c)), [1, -1])) for c in range(k)]
means = tf.concat([tf.reduce_mean(member, reduction_indices=[1]) for member in members], 0)
totals = tf.unsorted_segment_sum(vectors, assignments, k)
same_means = totals / tf.unsorted_segment_sum(tf.ones_like(vectors), assignments, k)
parts = tf.dynamic_partition(vectors, tf.to_int32(assignments), k)
update = tf.assign(centroids, means)
print(means, same_means, parts[0].shape, update, sep="\n")

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(4):
        print(step, sess.run(tf.reduce_sum(tf.reduce_min(distances, 0))), sess.run(same_means)[0])
        sess.run(update)
    print(centroids.eval(), [len(part) for part in sess.run(parts)])

    query = tf.placeholder("float", [2])
    _, neighbours = tf.nn.top_k(tf.negative(tf.reduce_sum(tf.abs(vectors - query), axis=1)), k=7)
    votes = tf.reduce_sum(tf.one_hot(tf.gather(assignments, neighbours), k), 0)
    print(sess.run([neighbours, votes], feed_dict={query: (4.4, 0.5)}))
