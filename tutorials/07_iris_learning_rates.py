# %% [markdown]
# # Four learning rates on the iris flowers
#
# We predict the width of a petal from its length, with four copies of one model that differ only in their
# learning rate. The 150 flowers are from Fisher (1936).

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect, load_iris

lesson = Lesson("iris_learning_rates")

iris = load_iris()
petal_length, petal_width = iris[:, 2], iris[:, 3]

# %% [markdown]
# One graph holds all four models. Each `minimize` trains only the variables that its own loss depends on.
#
# `tf.Variable([1.0], tf.float32)` is how many old tutorials spell it, and it works by luck. The second
# parameter is `trainable`, not `dtype`, and `tf.float32` counts as true.

# %%
tf.reset_default_graph()

rates = [0.1, 0.01, 0.001, 0.0001]
x = tf.placeholder(tf.float32)
y = tf.placeholder(tf.float32)

lines, losses, train_ops = [], [], []
for rate in rates:
    W = tf.Variable([1.0], tf.float32)
    b = tf.Variable([1.0], tf.float32)
    loss = tf.reduce_sum(tf.square(y - (W * x + b)))
    lines.append((W, b))
    losses.append(loss)
    train_ops.append(tf.train.GradientDescentOptimizer(rate).minimize(loss))

# %%
feed = {x: petal_length, y: petal_width}
moments = [0, 1, 2, 3, 5, 10, 20, 35, 50, 75, 100, 130, 160, 200, 250, 300, 400, 500, 700, 1000]
loss_history, snapshots = [], []

print("step " + "".join(f"{f'rate {rate}':>14}" for rate in rates))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(1001):
        if step > 0:
            sess.run(train_ops, feed)
        loss_history.append(sess.run(losses, feed))
        if step in moments:
            snapshots.append(np.concatenate(sess.run(lines[-1])))
            print(f"{step:4d} " + "".join(f"{value:14.6g}" for value in loss_history[-1]))

slope, intercept = snapshots[-1]
best_slope, best_intercept = np.polyfit(petal_length, petal_width, 1)
print(f"Rate {rates[-1]}:   slope {slope:.5f}, intercept {intercept:.5f}")
print(f"Least squares: slope {best_slope:.5f}, intercept {best_intercept:.5f}")

# %%
curves = np.array(loss_history, dtype=float).T

figure, (left, right) = lesson.subplots(2)
for rate, curve in zip(rates, curves):
    left.plot(np.log10(curve[:61]), label=f"rate {rate}")
left.set(title="Three rates overflow, and one descends", xlabel="step", ylabel="log₁₀ of the loss", ylim=(0, 48))
left.legend(loc="upper center", ncols=4, fontsize=11, handlelength=1, columnspacing=1)
inset = left.inset_axes([0.58, 0.22, 0.4, 0.4])
inset.plot(curves[-1], color="C3")
inset.set(xlim=(0, 1000), ylim=(0, 60))
inset.set_title(f"loss at rate {rates[-1]}, zoomed", fontsize=12)
inset.tick_params(labelsize=11)

ends = np.array([petal_length.min(), petal_length.max()])
right.plot(petal_length, petal_width, "o", color="grey", alpha=0.5, label="flowers")
for index, (W_value, b_value) in enumerate(snapshots):
    label = "20 moments, pale to dark" if index == 19 else None
    right.plot(ends, W_value * ends + b_value, color="C3", alpha=0.25 + index / 26, linewidth=1.3, label=label)
right.plot(ends, best_slope * ends + best_intercept, "k--", linewidth=2, label="least squares")
right.set(title=f"The line while it learns, at rate {rates[-1]}", xlabel="petal length (cm)", ylabel="petal width (cm)")
right.set_ylim(-0.2, 4.2)
right.legend(loc="upper left", frameon=True)
lesson.show(figure)

# %% [markdown]
# **What to notice.** Too large a rate raises no error. The loss grows to inf, inf minus inf makes nan, and
# training carries on.
#
# ## Exercises
#
# **1.** Somewhere between 0.0001 and 0.001 is the largest rate that works. Find it to within 2%, in at most 20 trials.


# %%
def largest_rate(blows_up):
    """`blows_up(rate)` trains a fresh model, and says whether its loss grew."""
    raise NotImplementedError


@exercise(1)
def check_largest_rate(sess):
    W, b, rate, trials = tf.Variable(1.0), tf.Variable(1.0), tf.placeholder(tf.float32), []
    loss = tf.reduce_sum(tf.square(W * petal_length + b - petal_width))
    train = tf.train.GradientDescentOptimizer(rate).minimize(loss)

    def blows_up(value):
        trials.append(value)
        sess.run([W.initializer, b.initializer])
        history = [sess.run([loss, train], {rate: value})[0] for _ in range(100)]
        return not history[-1] < history[0]

    found = largest_rate(blows_up)
    assert len(trials) <= 20, f"that took {len(trials)} trials. Can each trial rule out half of what is left?"
    assert not blows_up(found / 1.02), f"{found:.3g} blows up."
    assert blows_up(found * 1.02), f"{found:.3g} works, but so does a rate 2% larger."


# %% [markdown]
# **2.** Make the failure loud. `tf.check_numerics(tensor, "message")` gives its input back, and raises if that holds
# inf or nan. Like any op, it runs only if something that is fetched depends on it.


# %%
def loud_step(loss, rate):
    """An op for one step of descent, which raises as soon as the loss is not finite."""
    raise NotImplementedError


@exercise(2)
def check_loud_step(sess):
    W = tf.Variable(1.0)
    loss = tf.square(W) + 1
    gentle, wild = loud_step(loss, 0.25), loud_step(loss, 100.0)
    sess.run(W.initializer)
    sess.run(gentle)
    expect(sess.run(W), 0.5, "while the loss is finite, it should be an ordinary step of descent.")
    for _ in range(30):
        try:
            sess.run(wild)
        except tf.errors.InvalidArgumentError:
            return
        assert np.isfinite(sess.run(W)), "W overflowed in silence. Does the step need the checked loss's value?"
    raise AssertionError("at rate 100 it should overflow. Does it use `rate`?")


# %% [markdown]
# **3.** The loss is a sum over 150 flowers. From exercise 1, which of the four rates would survive if it were a
# mean? Change `reduce_sum` to `reduce_mean`, and see.
