"""Linear regression on exam scores that are read from a CSV file, which has a header, a comment and gaps."""

import numpy as np
import tensorflow as tf

tf.set_random_seed(777)
random = np.random.RandomState(0)
with open("scores.csv", "w") as file:
    file.write("name,quiz1,quiz2,midterm,final\n#\n")
    for n in range(45):
        a, b, c = random.randint(50, 100, 3)
        file.write('"Student, no. %d",%d,%s,%d,%.1f\n' % (n, a, b if n % 9 else "", c, 0.4 * a + 0.5 * b + 1.1 * c))

COLUMNS = ["name", "quiz1", "quiz2", "midterm", "final"]


def parse_line(line):
    features = dict(zip(COLUMNS, tf.decode_csv(line, record_defaults=[[""], [0.0], [75.0], [0.0], []])))
    return features, features.pop("final")


dataset = tf.data.TextLineDataset("scores.csv").skip(1).filter(lambda line: tf.not_equal(line, "#"))
dataset = dataset.map(parse_line).shuffle(20).batch(10).repeat()
print(dataset)
iterator = dataset.make_initializable_iterator()
features, y = iterator.get_next()

x = tf.stack([features[name] for name in COLUMNS[1:4]], axis=1)
W = tf.Variable(tf.random_normal([3, 1]), name="weight")
b = tf.Variable(tf.random_normal([1]), name="bias")
cost = tf.reduce_mean(tf.square(tf.squeeze(tf.matmul(x, W) + b, 1) - y))
train = tf.train.GradientDescentOptimizer(learning_rate=1e-5).minimize(cost)

with tf.Session() as sess:
    sess.run([tf.global_variables_initializer(), iterator.initializer])
    for step in range(201):
        names, cost_value, _ = sess.run([features["name"], cost, train])
        if step % 40 == 0:
            print(step, names[0].decode(), "Cost: %.3f" % cost_value)
    print("Weights:", sess.run(W).ravel())
