# %% [markdown]
# # Polynomial regression, with TensorBoard
#
# A linear model can fit a curve if its inputs are curved. We give it the powers 1 to 5 of x, and it learns
# a weight for each. The graph and the falling cost are written out for TensorBoard.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("polynomial")

# %%
np.random.seed(1)
n, degree = 100, 5
x_data = np.linspace(1, 10, n).reshape(n, 1)
y_data = np.sin(x_data) + 0.1 * x_data**2 + np.random.normal(0, 0.5, size=(n, 1))

# %% [markdown]
# x⁵ reaches 100,000 where x reaches 10, and no one learning rate could serve both. Dividing each power by
# its standard deviation evens them out. A `name_scope` becomes one box in TensorBoard's picture of the graph.

# %%
tf.reset_default_graph()
tf.set_random_seed(1)

X = tf.placeholder(tf.float32, [None, 1], name="x")
Y = tf.placeholder(tf.float32, [None, 1], name="y")

with tf.name_scope("features"):
    powers = [tf.pow(X, k) / np.std(x_data**k) for k in range(1, degree + 1)]
    features = tf.concat(powers, 1)

with tf.name_scope("model"):
    W = tf.Variable(tf.random_normal([degree, 1]), name="weights")
    b = tf.Variable(tf.zeros([1]), name="bias")
    prediction = tf.add(tf.matmul(features, W), b)

with tf.name_scope("error"):
    cost = tf.nn.l2_loss(prediction - Y) / n

train = tf.train.GradientDescentOptimizer(0.1).minimize(cost)
cost_summary = tf.summary.scalar("cost", cost)
init = tf.global_variables_initializer()

# %% [markdown]
# An `InteractiveSession` makes itself the default, so `op.run()` and `tensor.eval()` need not name it.

# %%
sess = tf.InteractiveSession()
logdir = str(lesson.folder / "polynomial_logs")
writer = tf.summary.FileWriter(logdir, sess.graph)

init.run()
feed = {X: x_data, Y: y_data}
curve_before = prediction.eval(feed)

for epoch in range(1, 8001):
    sess.run(train, feed)
    if epoch % 200 == 0:
        cost_value, summary = sess.run([cost, cost_summary], feed)
        writer.add_summary(summary, epoch)
        print(f"epoch {epoch:4d}   cost {cost_value:.6f}")

curve_after = prediction.eval(feed)
writer.close()
sess.close()
print(f'To see the graph and the cost: tensorboard --logdir "{logdir}"')

# %%
figure, axes = lesson.subplots()
axes.plot(x_data, y_data, "o", alpha=0.6, label="data: sin x + 0.1x² + noise")
axes.plot(x_data, curve_after, linewidth=3, label=f"after 8,000 epochs: cost {cost_value:.3f}")
axes.plot(x_data, curve_before, ":", color="grey", label="before training")
axes.set(title=f"A polynomial of degree {degree}, fitted by gradient descent", xlabel="x", ylabel="y")
axes.legend(loc="upper left")
lesson.show(figure)

# %% [markdown]
# **What to notice.** The noise alone costs about 0.5² / 2 = 0.125. The cost is still above that, and still
# falling, because the five powers look much alike and descent is slow to tell them apart. Try
# `tf.train.AdamOptimizer(0.1)` in its place.
#
# ## Exercises
#
# **1.** The powers look alike because x is always positive. Find five features that still make polynomials of
# degree 5, but with which the same descent does better in 1,000 epochs than ours did in 8,000.


# %%
def better_features(x):
    """An array of shape [n, 5], from the NumPy column x."""
    raise NotImplementedError


@exercise(1)
def check_better_features(sess):
    features = tf.constant(better_features(x_data), tf.float32)
    assert features.shape.as_list() == [n, 5], f"the shape is {features.shape}, and should be ({n}, 5)."
    for column in sess.run(features).T:
        polynomial = np.polynomial.Polynomial.fit(x_data[:, 0], column, 5)
        expect(polynomial(x_data[:, 0]), column, "each feature should be a polynomial in x, of degree 5 at most.", 0.01)
    cost = tf.nn.l2_loss(tf.matmul(features, tf.Variable(tf.zeros([5, 1]))) + tf.Variable(0.0) - y_data) / n
    train = tf.train.GradientDescentOptimizer(0.1).minimize(cost)
    sess.run(tf.global_variables_initializer())
    for _ in range(1000):
        sess.run(train)
    assert sess.run(cost) < 0.131, f"the cost ends at {sess.run(cost):.3f}. Are the features unalike, and of one size?"


# %% [markdown]
# **2.** Large weights that cancel make a curve swing between the points. Add *weight decay* to a cost: `strength`
# times `tf.nn.l2_loss` of each matrix in `tf.trainable_variables()`. Leave the biases, which are vectors, alone.


# %%
def with_decay(cost, strength):
    """A tensor for the cost plus the penalty."""
    raise NotImplementedError


@exercise(2)
def check_with_decay(sess):
    first, second, bias = tf.Variable([[1.0], [-2.0]]), tf.Variable([[3.0]]), tf.Variable([4.0])
    total = with_decay(tf.constant(10.0), 0.1)
    sess.run(tf.global_variables_initializer())
    pulls = sess.run(tf.gradients(total, [first, second, bias], unconnected_gradients="zero"))
    for pull, matrix in zip(pulls, sess.run([first, second])):
        expect(pull, 0.1 * matrix, "every matrix should be pulled towards 0, by `strength` times itself.")
    expect(pulls[2], [0], "the bias is pulled towards 0 too.")
    expect(sess.run(total), 10.7, "the penalty is right. Is the cost itself still there?")
