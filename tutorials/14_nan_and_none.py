# %% [markdown]
# # Hunt a nan and a `None`
#
# Three models below are broken, each in a way that you will meet. The method is the same every time: do not
# guess, but find the *first* op at which things go wrong.

# %%
import numpy as np

import minigraph as tf
from minigraph import debug
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("nan_and_none")

# %% [markdown]
# ## 1. A loss that falls, and then is nan
#
# This classifier has the cross-entropy straight from the textbook. We look at the loss *before* each update and
# stop at the first bad one, since one more step would spread nan to the weights and wipe out the evidence.

# %%
tf.reset_default_graph()

x = tf.constant([-2.0, -0.5, 0.5, 4.0], name="x")
label = tf.constant([0.0, 0.0, 1.0, 1.0], name="label")
W = tf.Variable(0.0, name="W")
logit = W * x
p = tf.sigmoid(logit)
log_p = tf.log(p)
log_q = tf.log(1 - p)
loss = -tf.reduce_mean(label * log_p + (1 - label) * log_q)
train = tf.train.GradientDescentOptimizer(1.0).minimize(loss)

sess = tf.Session()
sess.run(W.initializer)
broken = []
for _ in range(200):
    value = sess.run(loss)
    if not np.isfinite(value):
        break
    broken.append(value)
    sess.run(train)
print(f"1. The loss falls from {broken[0]:.3f} to {broken[-1]:.3f}, and at step {len(broken)} it is {value}")

# %% [markdown]
# A trace keeps every value of a run, and changes nothing. Its steps go backward, so we read them in reverse.

# %%
trace = debug.trace(loss, [W], session=sess)
first = next(step for step in reversed(trace) if not np.isfinite(step.value).all())
print(f"The first bad value comes from {first.name} ({first.op.type}, {first.origin}):")
for name, values in [
    ("logit", trace.value(logit)),
    ("input", trace.value(first.op.inputs[0])),
    ("output", first.value),
]:
    print(f"  {name:6}", *[f"{value:8.4f}" for value in values])

# %% [markdown]
# The model became too sure. In float32 the sigmoid of about 17 is exactly 1, so we took log 0 = −inf, and
# 0 · inf is nan. The cure is an op that goes from the logit to the loss without ever forming 1 − p.

# %%
safe_loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=label, logits=logit))
safe_train = tf.train.GradientDescentOptimizer(1.0).minimize(safe_loss)

with tf.Session(graph=W.graph) as fresh:
    fresh.run(W.initializer)
    cured = [fresh.run([safe_loss, safe_train])[0] for _ in range(200)]
print(f"Cured: after 200 steps the loss is {cured[-1]:.3f}")

# %%
figure, axes = lesson.subplots()
axes.plot(cured, label="sigmoid_cross_entropy_with_logits")
axes.plot(broken, "--", linewidth=4, label="from the textbook")
axes.plot(len(broken), broken[-1], "X", color="C1", markersize=16, label=f"nan at step {len(broken)}")
axes.set(title="The same loss, until float32 runs out of digits", xlabel="step", ylabel="loss", ylim=(0, None))
axes.legend()
lesson.show(figure)

# %% [markdown]
# ## 2. A good loss with a nan gradient
#
# We want the spot whose total distance to three towns is least, and start the search at one of the towns.
# Every forward value is finite, so this time we read the trace in its own order, looking at the gradients.

# %%
tf.reset_default_graph()

towns = tf.constant([[0.0, 0.0], [4.0, 0.0], [0.0, 3.0]], name="towns")
spot = tf.Variable([0.0, 0.0], name="spot")
squared = tf.reduce_sum(tf.square(towns - spot), axis=1)
distance = tf.sqrt(squared)
total = tf.reduce_sum(distance)

search = tf.Session()
search.run(spot.initializer)
trace = debug.trace(total, [spot], session=search)
print(f"\n2. The total distance is {trace.value(total)}, but its gradient is {trace.gradients[0]}")
print(next(step for step in trace if not all(np.isfinite(part).all() for part in step.contributions.values())))

# %% [markdown]
# The slope of √ at 0 is infinite, and the square behind it then multiplies that by 0. A tiny number under the
# root keeps it away from there.

# %%
safe_total = tf.reduce_sum(tf.sqrt(squared + 1e-12))
print("Cured: the gradient is", search.run(tf.gradients(safe_total, spot)[0]))

# %% [markdown]
# ## 3. A layer that never learns
#
# This network should learn XOR with hidden units that are either on or off. It trains with no error, because
# `minimize` complains only if *every* gradient is `None`. It quietly skips a variable that has none.

# %%
tf.reset_default_graph()
tf.set_random_seed(1)

inputs = tf.constant([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]], name="inputs")
xor = tf.constant([[0.0], [1.0], [1.0], [0.0]], name="xor")
W1 = tf.Variable(tf.random_normal([2, 4]), name="W1")
b1 = tf.Variable(tf.zeros([4]), name="b1")
W2 = tf.Variable(tf.random_normal([4, 1]), name="W2")
soft = tf.sigmoid(tf.matmul(inputs, W1) + b1)
hard = tf.round(soft)
hard_loss = tf.reduce_mean(tf.square(tf.matmul(hard, W2) - xor))


def final_loss(loss):
    with loss.graph.as_default(), tf.Session() as sess:
        train = tf.train.AdamOptimizer(0.05).minimize(loss)
        sess.run(tf.global_variables_initializer())
        for _ in range(500):
            sess.run(train)
        return sess.run(loss)


print(f"\n3. After 500 steps the loss is still {final_loss(hard_loss):.3f}")
missing = [v.op.name for v, grad in zip([W1, b1, W2], tf.gradients(hard_loss, [W1, b1, W2])) if grad is None]
print("The gradient is None for", " and ".join(missing))
print(debug.why_none(hard_loss, W1))

# %% [markdown]
# `None` is not a number, not even 0. It is known while building, and means that no gradient can come back.
# Rounding is flat wherever it has a slope at all, as are `argmax` and comparisons. Train on the smooth values,
# and round only when you want an answer.

# %%
soft_loss = tf.reduce_mean(tf.square(tf.matmul(soft, W2) - xor))
print(f"Cured: after 500 steps the loss is {final_loss(soft_loss):.3f}")

# %% [markdown]
# **What to notice.** None of the three raised an error, and in none was the learning rate to blame. A nan shows
# far from where it is made, and a `None` does not show at all unless you look.
#
# ## Exercises
#
# **1.** An entropy needs p·log p, which tends to 0 as p does. `tf.where(p > 0, p * tf.log(p), tf.zeros_like(p))` has
# the right value, yet its gradient at 0 is nan. Trace it to see why, and cure it with no tiny number.


# %%
def p_log_p(p):
    """p * log(p) for a vector. Where p is 0, the value and the gradient are both 0."""
    raise NotImplementedError


@exercise(1)
def check_p_log_p(sess):
    p = tf.constant([0.0, 1e-20, 0.5])
    result = p_log_p(p)
    values, gradient = sess.run([result, tf.gradients(result, p)[0]])
    expect(values, [0, 0, -0.34657], f"at 0, 1e-20 and 0.5 it gives {values}.")
    assert np.isfinite(gradient).all(), "the branch that is not chosen gets a gradient of 0. What is 0 times its slope?"
    expect(gradient, [0, -45.0517, 0.30685], f"at 0, 1e-20 and 0.5 the gradient is {gradient}. Is p left exact?")


# %% [markdown]
# **2.** Units that are on or off *can* be trained, by a white lie: round on the way forward, and on the way back
# pretend that you did not. `tf.stop_gradient(t)` has the value of `t`, and lets no gradient through.


# %%
def straight_through(soft):
    """A tensor with the value of tf.round(soft), and the gradient of `soft` itself."""
    raise NotImplementedError


@exercise(2)
def check_straight_through(sess):
    soft = tf.constant([0.2, 0.7, 0.9])
    hard = straight_through(soft)
    expect(sess.run(hard), [0, 1, 1], "the values should be rounded.")
    (gradient,) = tf.gradients(hard * [3.0, -1.0, 2.0], soft)
    assert gradient is not None, "the gradient is None. It needs a path back to `soft` that avoids the rounding."
    expect(sess.run(gradient), [3, -1, 2], "the gradient should come through unchanged.")


# %% [markdown]
# **3.** Let the debugger do the first hunt: `minigraph tutorial nan_and_none --copy .` and then
# `minigraph debug --nan 14_nan_and_none.py`. At the prompt, try `p logit`, `p W` and `up`. Which point is to blame?
