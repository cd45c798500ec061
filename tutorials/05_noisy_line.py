# %% [markdown]
# # A line through noisy points
#
# We scatter 100 points around `y = 0.1x + 0.2`, and see whether training finds those two numbers again.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("noisy_line")

# %%
np.random.seed(1)
x_data = [np.random.normal(0.0, 0.66) for _ in range(100)]
y_data = [0.1 * x + 0.2 + np.random.normal(0.0, 0.04) for x in x_data]

# %% [markdown]
# `W` has the shape `[1]` and the list has 100 numbers, so `W * x_data` broadcasts to 100 predictions.

# %%
tf.reset_default_graph()
tf.set_random_seed(1)

W = tf.Variable(tf.random_uniform([1], -1.0, 1.0))
b = tf.Variable(tf.zeros([1]))
y = W * x_data + b

loss = tf.reduce_mean(tf.square(y - y_data))
train = tf.train.GradientDescentOptimizer(0.5).minimize(loss)

# %%
sess = tf.Session()
sess.run(tf.global_variables_initializer())
y_before = sess.run(y)

for step in range(1, 21):
    sess.run(train)
    loss_value, W_value, b_value = sess.run([loss, W, b])
    print(f"step {step:2d}   loss {loss_value:.6f}   W {W_value[0]:9.6f}   b {b_value[0]:9.6f}")

y_after = sess.run(y)
sess.close()

# %%
ends = [np.argmin(x_data), np.argmax(x_data)]
x_ends = np.take(x_data, ends)

figure, axes = lesson.subplots()
axes.plot(x_data, y_data, "o", alpha=0.6, label="data")
axes.plot(x_ends, y_after[ends], label=f"after 20 steps: y = {W_value[0]:.3f}x + {b_value[0]:.3f}")
axes.set_ylim(axes.get_ylim())  # the first guess is far off, and may leave the picture
axes.plot(x_ends, y_before[ends], ":", color="grey", label="before training")
axes.set(title="Training recovers y = 0.1x + 0.2 from the noise", xlabel="x", ylabel="y")
axes.legend(loc="upper left")
lesson.show(figure)

# %% [markdown]
# **What to notice.** The loss stops near 0.04² = 0.0016, the variance of the noise, which no line can explain.
# A rate as large as 0.5 is safe here only because x is small and centred on zero.
#
# ## Exercises
#
# **1.** Broadcasting can also hurt. If the targets come as a column, of shape `[100, 1]`, then `y - targets` is
# 100 by 100, and nothing complains. Write a loss that is right for a vector and for a column.


# %%
def safe_loss(y, targets):
    """The mean squared error. Each of the two tensors may have the shape [n] or [n, 1]."""
    raise NotImplementedError


@exercise(1)
def check_safe_loss(sess):
    for shapes in ([3], [3]), ([3], [3, 1]), ([3, 1], [3]), ([3, 1], [3, 1]):
        y, targets = tf.constant([1.0, 2.0, 3.0], shape=shapes[0]), tf.constant([1.0, 2.0, 6.0], shape=shapes[1])
        hint = f"it is wrong for the shapes {shapes}. What is the shape of the difference?"
        expect(sess.run(safe_loss(y, targets)), 3, hint)


# %% [markdown]
# **2.** A line needs no descent. Set both slopes of the loss to 0, solve for W and b, and build the result.


# %%
def best_line(x, y):
    """Tensors for the W and the b of least squared error, from two vector tensors."""
    raise NotImplementedError


@exercise(2)
def check_best_line(sess):
    x, y = tf.constant([0.0, 1.0, 3.0, 4.0]), tf.constant([2.0, 1.0, 5.0, 5.0])
    W, b = best_line(x, y)
    W, b = tf.identity(W), tf.identity(b)
    along_W, along_b = sess.run(tf.gradients(tf.reduce_mean(tf.square(W * x + b - y)), [W, b]))
    expect(along_b, 0, "the loss still slopes along b. What should the errors add up to?", 1e-3)
    expect(along_W, 0, "b suits your W, but the loss still slopes along W. Is x centred on zero?", 1e-3)


# %% [markdown]
# **3.** Train the lesson's model on the broadcast loss of exercise 1. Which line does it find, and why that one?
