# %% [markdown]
# # A gradient by hand against autodiff
#
# Two weights start at 5.0. One follows the slope that we derived in the last lesson. For the other, the
# optimizer derives the slope from the graph. If both are right, the two weights never part.

# %%
import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("by_hand_against_autodiff")

# %%
tf.reset_default_graph()

X = [1, 2, 3]
Y = [1, 2, 3]
learning_rate = 0.01

W_hand = tf.Variable(5.0, name="by_hand")
gradient = 2 * tf.reduce_mean((W_hand * X - Y) * X)
update_by_hand = W_hand.assign(W_hand - learning_rate * gradient)

# %% [markdown]
# `minimize` is two calls in one, and here we make them separately. `compute_gradients` adds the ops for each
# variable's gradient to the graph. The cost does not depend on `W_hand`, so that gradient is `None`, not zero.

# %%
W_auto = tf.Variable(5.0, name="by_autodiff")
cost = tf.reduce_mean(tf.square(X * W_auto - Y))

optimizer = tf.train.GradientDescentOptimizer(learning_rate)
grads_and_vars = optimizer.compute_gradients(cost)
update_by_autodiff = optimizer.apply_gradients(grads_and_vars)

for grad, variable in grads_and_vars:
    print(f"gradient for {variable.name}: {grad}")

# %%
sess = tf.Session()
sess.run(tf.global_variables_initializer())

hand_history, auto_history = [], []
for step in range(101):
    by_hand, by_autodiff = sess.run([W_hand, W_auto])
    sess.run([update_by_hand, update_by_autodiff])
    hand_history.append(by_hand)
    auto_history.append(by_autodiff)
    if step == 1 or step % 10 == 0:
        print(f"step {step:3d}   by hand {by_hand:.7f}   by autodiff {by_autodiff:.7f}")

sess.close()

# %%
figure, axes = lesson.subplots()
axes.plot(hand_history, label="gradient derived by hand")
axes.plot(range(0, 101, 4), auto_history[::4], "o", markersize=8, label="gradient from compute_gradients")
axes.set(title="Two ways to the same gradient", xlabel="step", ylabel="weight W")
axes.legend()
lesson.show(figure)

# %% [markdown]
# **What to notice.** The curves coincide. Autodiff is not a numerical estimate: it applies the chain rule to
# the graph, and the result is more graph. To watch it work, copy this script out and run it with `minigraph debug`.
#
# ## Exercises
#
# **1.** Write `minimize` with no optimizer. `tf.trainable_variables()` lists the variables,
# `tf.gradients(cost, variables)` builds a gradient for each, and `tf.group(*ops)` makes one op of several.


# %%
def my_minimize(cost, rate):
    """An op that takes one step of gradient descent on every variable that the cost depends on."""
    raise NotImplementedError


@exercise(1)
def check_my_minimize(sess):
    W, b, _unused = tf.Variable(5.0), tf.Variable(-1.0), tf.Variable(3.0)
    cost = tf.reduce_mean(tf.square(X * W + b - Y))
    ends = []
    for train in my_minimize(cost, 0.05), tf.train.GradientDescentOptimizer(0.05).minimize(cost):
        sess.run(tf.global_variables_initializer())
        for _ in range(3):
            sess.run(train)
        ends.append(sess.run([W, b]))
    expect(*ends, f"three steps take W and b to {ends[0][0]:.3f} and {ends[0][1]:.3f}. Ours differ.")


# %% [markdown]
# **2.** The reason to make the two calls separately is to change the gradients in between. Hold each within
# ±`limit` with `tf.clip_by_value`, so that a steep slope cannot throw a weight far away.


# %%
def clipped_step(optimizer, cost, limit):
    """An op like `optimizer.minimize(cost)`, with clipped gradients."""
    raise NotImplementedError


@exercise(2)
def check_clipped_step(sess):
    weights, _unused = [tf.Variable(start) for start in (50.0, -50.0, 0.5)], tf.Variable(3.0)
    cost = tf.reduce_sum(tf.square(weights))
    train = clipped_step(tf.train.GradientDescentOptimizer(0.1), cost, 2.0)
    sess.run(tf.global_variables_initializer())
    sess.run(train)
    expect(sess.run(weights[:2]), [49.8, -49.8], "on a steep slope, of either sign, a step should be rate * limit.")
    expect(sess.run(weights[2]), 0.4, "a gradient within the limit should be left as it is.")
