# %% [markdown]
# # Gradient descent, written by hand
#
# The weight is now a variable, which keeps its value from one `run` to the next. For the cost
# `mean((W·x − y)²)`, calculus gives the slope `2 · mean((W·x − y) · x)`. Each step moves W a little against it.

# %%
import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("descent_by_hand")

# %% [markdown]
# `W.assign(...)` does not assign. It builds an op that assigns each time that it is run.
# The placeholders have no shape, so they accept any.

# %%
tf.reset_default_graph()
tf.set_random_seed(1)

x_data = [1, 2, 3]
y_data = [1, 2, 3]

W = tf.Variable(tf.random_normal([1]), name="weight")
X = tf.placeholder(tf.float32)
Y = tf.placeholder(tf.float32)

hypothesis = X * W
cost = tf.reduce_mean(tf.square(hypothesis - Y))

learning_rate = 0.01
gradient = 2 * tf.reduce_mean((W * X - Y) * X)
update = W.assign(W - learning_rate * gradient)

# %%
sess = tf.Session()
sess.run(tf.global_variables_initializer())

W_history, cost_history = [], []
for step in range(51):
    cost_value, W_value = sess.run([cost, W], feed_dict={X: x_data, Y: y_data})
    sess.run(update, feed_dict={X: x_data, Y: y_data})
    W_history.append(W_value[0])
    cost_history.append(cost_value)
    if step % 5 == 0:
        print(f"step {step:2d}   cost {cost_value:9.6f}   W {W_value[0]:9.6f}")

sess.close()

# %%
figure, (left, right) = lesson.subplots(2)
left.plot(W_history, ".-", markersize=9, linewidth=1, label="W")
left.axhline(1, color="grey", linestyle="--", linewidth=1.5, label="best weight")
left.set(title="The weight closes in on 1", xlabel="step", ylabel="weight W")
left.legend()
right.plot(cost_history, ".-", markersize=9, linewidth=1, color="C1")
right.set(title="The cost falls towards 0", xlabel="step", ylabel="cost")
lesson.show(figure)

# %% [markdown]
# **What to notice.** Every step removes the same share of the distance that is left, about 9%, so progress
# slows as W arrives. With a rate above 3/14 each step would overshoot by more than it gained. Try 0.22.
#
# ## Exercises
#
# **1.** Give the model a bias, so that the cost is `mean((W·x + b − y)²)`. Derive both slopes on paper, and build them.


# %%
def slopes(W, b, X, Y):
    """Two tensors: the slope of the cost along W, and along b."""
    raise NotImplementedError


@exercise(1)
def check_slopes(sess):
    W, b, X, Y = (tf.constant(value) for value in (0.7, -0.4, [1.0, 2.0, 4.0], [3.0, 1.0, 5.0]))
    along_W, along_b = sess.run(slopes(W, b, X, Y))
    exact = sess.run(tf.gradients(tf.reduce_mean(tf.square(W * X + b - Y)), [W, b]))
    expect(along_W, exact[0], "the slope along W is wrong. Does the error include b, and is the 2 there?")
    expect(along_b, exact[1], "the slope along b is wrong. If b rises by 1, how much does each error rise?")


# %% [markdown]
# **2.** Back to the model with no bias. On a parabola, one rate lands on the lowest point in a single step, from any
# start. Find it. (The share of the distance that a step removes is in proportion to the rate.)


# %%
def perfect_rate(xs):
    """That rate, as a number, for a list of inputs."""
    raise NotImplementedError


@exercise(2)
def check_perfect_rate(sess):
    W = tf.constant(5.0)
    for xs in [1.0, 2.0, 3.0], [0.5, -4.0]:
        (gradient,) = tf.gradients(tf.reduce_mean(tf.square(W * xs - xs)), W)
        after = sess.run(W - perfect_rate(xs) * gradient)
        expect(after, 1, f"for x = y = {xs}, one step takes W from 5 to {after:.4g}, and not to 1.", 1e-3)
