# %% [markdown]
# # A softmax classifier, and where p − y comes from
#
# A classifier gives each class a score, or *logit*. Softmax turns the scores into probabilities p, and the loss is
# −log of the right class's probability. We train one with a hidden layer, and then do its backward pass by hand.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("softmax")

# %% [markdown]
# ## The model
#
# Thirty points lie on the three arms of a spiral, which no straight lines can part. A row of `y` is *one-hot*:
# 1 for the point's class and 0 for the others.

# %%
classes = np.repeat([0, 1, 2], 10)
radius = np.tile(np.linspace(0.4, 2, 10), 3)
angle = 2 * np.pi * classes / 3 + 1.8 * radius
points = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)

tf.reset_default_graph()

x = tf.placeholder(tf.float32, [None, 2], name="x")
y = tf.placeholder(tf.float32, [None, 3], name="y")
W1 = tf.Variable(tf.random_normal([2, 8], seed=1), name="W1")
b1 = tf.Variable(tf.zeros([8]), name="b1")
W2 = tf.Variable(tf.random_normal([8, 3], stddev=0.1, seed=2), name="W2")
b2 = tf.Variable(tf.zeros([3]), name="b2")

z = tf.add(tf.matmul(x, W1), b1, name="z")
h = tf.nn.relu(z, name="h")
logits = tf.add(tf.matmul(h, W2), b2, name="logits")
point_loss = tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=logits, name="point_loss")
loss = tf.reduce_mean(point_loss, name="loss")
train = tf.train.GradientDescentOptimizer(0.5).minimize(loss)

p = tf.nn.softmax(logits, name="p")
init = tf.global_variables_initializer()
feed = {x: points, y: np.eye(3)[classes]}

# %% [markdown]
# A model that knows nothing gives each class 1/3, so the loss should start near log 3 = 1.1.

# %%
grid = np.stack(np.meshgrid(*[np.linspace(-2.4, 2.4, 200)] * 2), axis=-1)
snapshots = {}
with tf.Session() as sess:
    sess.run(init)
    for step in range(401):
        if step in (0, 20, 400):
            loss_value, p_value = sess.run([loss, p], feed)
            print(f"step {step:3d}   loss {loss_value:.4f}   right {np.sum(p_value.argmax(1) == classes)} of 30")
            snapshots[step] = p_value, sess.run(p, {x: grid.reshape(-1, 2)})
        sess.run(train, feed)

# %% [markdown]
# ## Where p − y comes from
#
# Take one point, with logits s. Its loss is L = −Σ yᵢ log pᵢ, so dL/dpᵢ = −yᵢ/pᵢ. In pᵢ = exp sᵢ / Σ exp sₖ every
# logit moves every probability: dpᵢ/dsⱼ is pᵢ − pᵢpⱼ if i = j, and −pᵢpⱼ if not. The chain rule sums over i, and
# each pᵢ cancels:
#
# dL/dsⱼ = −yⱼ + pⱼ Σ yᵢ = pⱼ − yⱼ
#
# So the gradient is simply the error. TensorFlow has one op for softmax and loss together so that it can skip the
# long way, which divides by a p that may have rounded to 0.

# %%
scores, label = np.array([2.0, 1.0, -1.0]), np.array([0.0, 1.0, 0.0])
chances = np.exp(scores) / np.exp(scores).sum()
jacobian = np.diag(chances) - np.outer(chances, chances)

with tf.Session() as sess:
    by_autodiff = sess.run(tf.gradients(loss, logits)[0], {logits: [scores], y: [label]})[0]

print("\np           ", chances.round(4))
print("The long way", ((-label / chances) @ jacobian).round(4))
print("p - y       ", (chances - label).round(4))
print("tf.gradients", by_autodiff.round(4))

# %% [markdown]
# ## The rest of the way back
#
# The loss is a mean, so each point's p − y is divided by their number. Three rules do the rest. For C = A·B,
# dA = dC·Bᵀ and dB = Aᵀ·dC. A bias was added to every row, so its gradient sums the rows. A relu lets the gradient
# through only where it let the value through. Each gradient has the shape of the thing that it belongs to.

# %%
d_logits = (p - y) / len(points)
d_h = tf.matmul(d_logits, W2, transpose_b=True)
d_z = d_h * tf.cast(z > 0, tf.float32)
by_hand = {
    W2: tf.matmul(h, d_logits, transpose_a=True),
    b2: tf.reduce_sum(d_logits, axis=0),
    W1: tf.matmul(x, d_z, transpose_a=True),
    b1: tf.reduce_sum(d_z, axis=0),
}

print()
with tf.Session() as sess:
    sess.run(init)
    for variable, gradient in by_hand.items():
        mine, theirs = sess.run([gradient, tf.gradients(loss, variable)[0]], feed)
        np.testing.assert_allclose(mine, theirs, atol=1e-6)
        print(f"dL/d{variable.op.name} by hand agrees: shape {mine.shape}, norm {np.linalg.norm(mine):.4f}")

# %%
figure, panels = lesson.subplots(2)
colors = ["C0", "C1", "C2"]
for axes, step in zip(panels, (20, 400)):
    p_value, p_grid = snapshots[step]
    regions = p_grid.argmax(1).reshape(grid.shape[:2])
    axes.contourf(grid[..., 0], grid[..., 1], regions, [-0.5, 0.5, 1.5, 2.5], colors=colors, alpha=0.2)
    errors = np.linalg.norm(p_value - feed[y], axis=1)
    for k, marker in enumerate("os^"):
        axes.scatter(*points[classes == k].T, s=30 + 700 * errors[classes == k], color=colors[k], marker=marker)
    axes.set(xticks=[], yticks=[])
    axes.set_xlabel(f"after {step} steps", fontsize=22)
figure.suptitle("A point pulls as hard as it is wrong: its size shows p − y", fontsize=24)
lesson.show(figure)

# %% [markdown]
# **What to notice.** A point that is classed rightly and surely has p − y near 0, and teaches nothing more. However
# wrong a point is, no element of p − y passes 1. Linear regression has the same form: prediction minus target.
#
# ## Exercises
#
# **1.** Our `chances` is nan for a score of 1000. Write the loss of one point in NumPy so that no score is too large
# or too small. Adding the same number to every score leaves p as it was.


# %%
def cross_entropy(scores, label):
    """The loss of one point, from its logits and its one-hot label."""
    raise NotImplementedError


@exercise(1)
def check_cross_entropy(sess):
    label = np.array([0.0, 1.0, 0.0])
    for scores, hint in [
        ([2.0, 1.0, -1.0], "the loss is -log of the right class's probability."),
        ([1002.0, 1001.0, 999.0], "exp(1000) is inf. Which shift makes every exp at most 1?"),
        ([1000.0, 0.0, 0.0], "here p rounds to 0. Simplify log(exp(s) / total) before you compute it."),
    ]:
        wanted = sess.run(tf.nn.softmax_cross_entropy_with_logits_v2(labels=label, logits=np.array(scores)))
        expect(cross_entropy(np.array(scores), label), wanted, hint)


# %% [markdown]
# **2.** Suppose that the loss were Σ (pᵢ − yᵢ)² instead. Go the long way to find its gradient.


# %%
def squared_error_gradient(p, y):
    """dL/d(logits) for one point, in NumPy."""
    raise NotImplementedError


@exercise(2)
def check_squared_error_gradient(sess):
    logits, y = tf.constant([2.0, 1.0, -1.0]), np.array([0.0, 1.0, 0.0])
    p = tf.nn.softmax(logits)
    wanted = sess.run(tf.gradients(tf.reduce_sum(tf.square(p - y)), logits)[0])
    expect(squared_error_gradient(sess.run(p), y), wanted, "find dL/dp, and then take it back through the softmax.")


# %% [markdown]
# **3.** Try both gradients on a point that is surely wrong: p = (0.998, 0.001, 0.001) and y = (0, 1, 0). Why do
# classifiers not use the squared error?
