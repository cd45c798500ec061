"""Linear regression on exam scores, read from two CSV files through a file name queue and a batch queue."""

import numpy as np
import tensorflow as tf

tf.set_random_seed(777)
random = np.random.RandomState(0)
for name in ["scores-1.csv", "scores-2.csv"]:
    quizzes = random.randint(50, 100, size=(25, 3))
    final = quizzes.dot([0.4, 0.5, 1.1]) + random.randn(25)
    np.savetxt(name, np.column_stack([quizzes, final]), "%d", ",", header="quiz1,quiz2,midterm,final")

filename_queue = tf.train.string_input_producer(["scores-1.csv", "scores-2.csv"], name="filename_queue")
reader = tf.TextLineReader(skip_header_lines=1)
key, value = reader.read(filename_queue)
xy = tf.decode_csv(value, record_defaults=[[0.0], [0.0], [0.0], [0.0]])
train_x_batch, train_y_batch = tf.train.batch([xy[0:-1], xy[-1:]], batch_size=10)
print(train_x_batch, train_y_batch)

X = tf.placeholder(tf.float32, shape=[None, 3])
Y = tf.placeholder(tf.float32, shape=[None, 1])
W = tf.Variable(tf.random_normal([3, 1]), name="weight")
b = tf.Variable(tf.random_normal([1]), name="bias")
hypothesis = tf.matmul(X, W) + b
cost = tf.reduce_mean(tf.square(hypothesis - Y))
train = tf.train.GradientDescentOptimizer(learning_rate=1e-5).minimize(cost)

sess = tf.Session()
sess.run(tf.global_variables_initializer())
coord = tf.train.Coordinator()
threads = tf.train.start_queue_runners(sess=sess, coord=coord)

for step in range(501):
    x_batch, y_batch = sess.run([train_x_batch, train_y_batch])
    cost_val, hy_val, _ = sess.run([cost, hypothesis, train], feed_dict={X: x_batch, Y: y_batch})
    if step % 101 == 0:
        print(step, "Cost:", cost_val, "Prediction:", hy_val[:3].ravel())

coord.request_stop()
coord.join(threads)
print("Your score will be", sess.run(hypothesis, feed_dict={X: [[100, 70, 101]]}))
