def plane(X):
    W, b = tf.Variable(tf.zeros([2, 1])), tf.Variable(0.0)
    return tf.matmul(X, W) + b


def train_until(sess, train, cost, target):
    steps = 0
    while sess.run(cost) >= target:  # in a run of its own: beside `train`, it would be the cost before the step
        sess.run(train)
        steps += 1
    return steps
