# %% [markdown]
# # Your own op and your own optimizer
#
# An op is a kernel and a gradient rule. An optimizer is a few more ops, which write to the variables. We make one
# of each, and use them to fit a line to data with some wild points in it.

# %%
import math

import numpy as np

import minigraph as tf
from minigraph import debug
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("own_op_and_optimizer")

# %% [markdown]
# ## An op
#
# log cosh x is like x²/2 near 0 but like |x| far away, so as a loss it is not ruled by a few large errors.
# Its slope is tanh x. Built from `tf.log` and `tf.exp` it would overflow, and a kernel of our own need not.
#
# The two functions live at different moments. The kernel gets arrays during a run, and uses NumPy. The rule gets
# tensors while `tf.gradients` builds, and uses `tf`. Our first rule has the commonest mistake in it.


# %%
def log_cosh(x):
    return np.logaddexp(x, -x) - math.log(2)


def hasty_gradient(op, grad):
    return [tf.tanh(op.inputs[0])]


tf.reset_default_graph()
HASTY = tf.OpDef("HastyLogCosh", log_cosh, gradient=hasty_gradient)

x = tf.placeholder(tf.float32, [], name="x")
y = tf.build(HASTY, x)
check = debug.check_gradients(3 * y, [x], {x: 1.0})
print(check)
assert not check

# %% [markdown]
# `check_gradients` nudges the input and watches the output, which needs no rule, and compares. A rule must give
# dL/dx, not dy/dx: the slope *times the gradient that comes in*.


# %%
def log_cosh_gradient(op, grad):
    return [grad * tf.tanh(op.inputs[0])]


LOG_COSH = tf.OpDef("LogCosh", log_cosh, gradient=log_cosh_gradient, formula="logcosh({0})")

check = debug.check_gradients(3 * tf.build(LOG_COSH, x), [x], {x: 1.0})
print(f"\n{check}")
assert check

# %% [markdown]
# ## An optimizer
#
# `minimize` calls `step` once for each variable, while building, and subtracts the result from that variable.
# What an optimizer remembers between runs goes in *slots*: extra variables, each shaped like the one that it
# serves. Ours remembers a velocity, like a heavy ball rolling downhill.


# %%
class HeavyBall(tf.train.Optimizer):
    def __init__(self, rate, momentum):
        super().__init__()
        self.rate, self.momentum = rate, momentum
        self.slot_starts = {"velocity": 0.0}

    def step(self, grad, slots):
        slots["velocity"] = self.momentum * slots["velocity"] + grad
        return self.rate * slots["velocity"]


# %% [markdown]
# ## Both at work
#
# The points lie near y = 2x + 1, but four are far too high. A heavy ball is the method that TensorFlow calls
# momentum, so we can check ours against that at every step.

# %%
np.random.seed(1)
x_data = np.linspace(0, 4, 40)
y_data = 2 * x_data + 1 + np.random.normal(0, 0.3, 40)
y_data[-8::2] += 15


def fit(loss_of, optimizer):
    """The slope and intercept after each step, and the names of all the variables."""
    with tf.Graph().as_default(), tf.Session() as sess:
        W, b = tf.Variable(0.0, name="W"), tf.Variable(0.0, name="b")
        train = optimizer.minimize(tf.reduce_mean(loss_of(W * x_data + b - y_data)))
        sess.run(tf.global_variables_initializer())
        history = []
        for _ in range(200):
            sess.run(train)
            history.append(sess.run([W, b]))
        return np.array(history), [variable.op.name for variable in tf.global_variables()]


def robust(error):
    return tf.build(LOG_COSH, error)


squares, _ = fit(tf.square, HeavyBall(0.02, 0.9))
ours, names = fit(robust, HeavyBall(0.02, 0.9))
print("\nVariables in the graph:", *names)

np.testing.assert_allclose(ours, fit(robust, tf.train.MomentumOptimizer(0.02, 0.9))[0], rtol=1e-5)
print("HeavyBall agrees with MomentumOptimizer at all 200 steps")
print(f"Squared error: W {squares[-1, 0]:.3f}   b {squares[-1, 1]:6.3f}")
print(f"Log cosh:      W {ours[-1, 0]:.3f}   b {ours[-1, 1]:6.3f}   (the truth is 2 and 1)")

# %%
plain, _ = fit(robust, tf.train.GradientDescentOptimizer(0.02))

figure, (left, right) = lesson.subplots(2)
left.plot(x_data, y_data, "o", color="grey", alpha=0.6)
left.plot(x_data, ours[-1, 0] * x_data + ours[-1, 1], label="LogCosh")
left.plot(x_data, squares[-1, 0] * x_data + squares[-1, 1], label="squared error")
left.set(title="Our op resists the wild points", xlabel="x", ylabel="y")
left.legend()
right.plot(ours[:, 0], label="HeavyBall")
right.plot(plain[:, 0], color="C2", label="gradient descent, same rate")
right.set(title="Our optimizer gathers speed", xlabel="step", ylabel="slope W")
right.legend(loc="lower right")
lesson.show(figure)

# %% [markdown]
# **What to notice.** Neither the session nor `tf.gradients` had to be told about the new op, and the velocities
# are ordinary variables. The built-in ops and optimizers are made in just this way: see `docs/extending.md`.
#
# ## Exercises
#
# **1.** Write the Huber loss as an op: x²/2 where |x| < 1, and |x| − 1/2 elsewhere.


# %%
def huber(x):
    """The kernel: an array from an array, with NumPy."""
    raise NotImplementedError


def huber_gradient(op, grad):
    """The rule: a list of one tensor, with tf."""
    raise NotImplementedError


@exercise(1)
def check_huber(sess):
    points = np.array([-3, -0.5, 0.25, 2], np.float32)
    expect(huber(points), [2.5, 0.125, 0.03125, 1.5], f"at {points} the kernel gives {huber(points)}.")
    x = tf.placeholder(tf.float32, [None])
    y = tf.build(tf.OpDef("Huber", huber, gradient=huber_gradient), x)
    slopes = sess.run(tf.gradients(y, x)[0], {x: points})
    expect(slopes, (huber(points + 0.125) - huber(points - 0.125)) / 0.25, f"at {points} the rule gives {slopes}.")
    assert debug.check_gradients(3 * y, [x], {x: points}), "the slope is right. What about the gradient that comes in?"


# %% [markdown]
# **2.** Write Adagrad. Its slot starts at 0.1 and adds up grad², and its step is rate · grad / √slot.


# %%
class Adagrad(tf.train.Optimizer):
    def __init__(self, rate):
        """Keep the rate, and name the slot."""
        raise NotImplementedError

    def step(self, grad, slots):
        """Update the slot, and give the tensor to subtract from the variable."""
        raise NotImplementedError


@exercise(2)
def check_adagrad(sess):
    mine, theirs = (fit(tf.square, optimizer)[0] for optimizer in (Adagrad(0.3), tf.train.AdagradOptimizer(0.3)))
    expect(mine[0], theirs[0], "the first step differs from TensorFlow's. Does the slot have this grad in it?", 1e-5)
    expect(mine, theirs, "the first step is right, but later ones are not. Is the new sum stored in `slots`?", 1e-3)
