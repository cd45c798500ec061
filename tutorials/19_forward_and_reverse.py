# %% [markdown]
# # Forward mode, reverse mode and second derivatives
#
# The chain rule can be worked from either end. *Reverse mode*, which is `tf.gradients`, takes one output and finds
# how every input moves it. *Forward mode* nudges one input and finds how every output moves. Both are exact. We
# write forward mode, and count what each costs.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("forward_and_reverse")

# %% [markdown]
# ## Forward mode
#
# Beside each tensor we carry its *tangent*: how fast it changes as x moves in a chosen direction. An op's rule gives
# the part of its output's tangent that is due to the tangent t of its input i. We go through the graph oldest first,
# as a run does, so a value could be forgotten as soon as it is used. Reverse mode must keep values for the way back.

# %%
RULES = {
    "Tanh": lambda op, i, t: t * (1 - op.outputs[0] ** 2),
    "MatMul": lambda op, i, t: tf.matmul(t, op.inputs[1]) if i == 0 else tf.matmul(op.inputs[0], t),  # no transposes
}


def tangent(y, x, direction):
    tangents = {x: direction}
    for op in ops_behind(y):
        parts = [RULES[op.type](op, i, tangents[source]) for i, source in enumerate(op.inputs) if source in tangents]
        if parts:
            tangents[op.outputs[0]] = tf.add_n(parts)
    return tangents[y]


def ops_behind(y):
    """The ops that y needs, oldest first."""
    needed = {y.op}
    for op in reversed(y.graph.get_operations()):
        if op in needed:
            needed.update(source.op for source in op.inputs)
    return [op for op in y.graph.get_operations() if op in needed]


# %% [markdown]
# ## Count the cost
#
# The *Jacobian* is the table of every output's slope against every input. Forward mode fills it with a pass for each
# input, and reverse mode with a pass for each output. We build it both ways for a small network, check that they
# agree, and count the multiplications in the matrix products, where nearly all the work is.


# %%
def multiplications(y):
    """Each element of a matrix product takes one for each term of its sum."""
    products = [op for op in ops_behind(y) if op.type == "MatMul"]
    return sum(op.inputs[0].shape.num_elements() * op.outputs[0].shape.as_list()[1] for op in products)


def costs(inputs, outputs):
    """The multiplications for the network alone, and with its Jacobian by forward and by reverse mode."""
    random = np.random.RandomState(1)
    with tf.Graph().as_default(), tf.Session() as sess:
        y = x = tf.constant(random.randn(1, inputs))
        for shape in [(inputs, 50), (50, 50), (50, outputs)]:
            y = tf.tanh(tf.matmul(y, random.randn(*shape) / 7))
        forward = tf.concat([tangent(y, x, tf.constant(row[None])) for row in np.eye(inputs)], 0)
        reverse = tf.concat([tf.gradients(y, x, tf.constant(row[None]))[0] for row in np.eye(outputs)], 0)
        np.testing.assert_allclose(sess.run(forward), sess.run(reverse).T, atol=1e-12)
        return np.array([multiplications(y), multiplications(forward), multiplications(reverse)])


ratios = {}
print("inputs  outputs  network  forward  reverse")
for inputs, outputs in [(20, 1), (20, 20), (1, 20)]:
    network, forward, reverse = costs(inputs, outputs)
    print(f"{inputs:6}{outputs:9}{network:9}{forward:9}{reverse:9}")
    ratios[f"{inputs} in, {outputs} out"] = forward / network, reverse / network

# %%
figure, axes = lesson.subplots()
for offset, name, heights in zip([-0.2, 0.2], ["forward mode", "reverse mode"], zip(*ratios.values())):
    axes.bar_label(axes.bar(np.arange(3) + offset, heights, 0.38, label=name), fmt="%.0f×", fontsize=20)
axes.set(ylabel="cost, in runs of the network", ylim=(0, 28), yticks=[])
axes.set_xticks(range(3), list(ratios), fontsize=18)
axes.set_title("Forward pays for each input, reverse for each output", fontsize=22)
axes.legend(loc="upper center", ncols=2, fontsize=18)
lesson.show(figure)

# %% [markdown]
# ## Second derivatives
#
# A gradient is more graph, so it has a gradient too. The table of second derivatives, the *Hessian*, is the
# gradient's Jacobian: n inputs and n outputs, so n passes in either mode. For f = a²b + b³ it is [[2b, 2a], [2a, 6b]].
#
# Beware that `tf.gradients` of a vector differentiates its *sum*. Calling it twice gives the sums of the Hessian's
# rows, and not its diagonal.

# %%
tf.reset_default_graph()

point = tf.constant([3.0, 2.0], name="point")
f = point[0] ** 2 * point[1] + point[1] ** 3
(slope,) = tf.gradients(f, point)
rows = [tf.gradients(slope[i], point)[0] for i in range(2)]

with tf.Session() as sess:
    print("\nThe gradient at (3, 2):", sess.run(slope).tolist())
    print("A pass for each row:   ", sess.run(tf.stack(rows)).tolist())
    print("tf.hessians:           ", sess.run(tf.hessians(f, point)[0]).tolist())
    print("tf.gradients twice:    ", sess.run(tf.gradients(slope, point)[0]).tolist())

# %% [markdown]
# **What to notice.** Each pass costs about one more run of the network. Training has a million inputs, the weights,
# and one output, the loss. That is why it uses reverse mode, and why it does without the Hessian.
#
# ## Exercises
#
# **1.** Give forward mode a rule for division.


# %%
def divide_rule(op, i, t):
    """The part of the tangent of `op.inputs[0] / op.inputs[1]` that is due to the tangent t of input i."""
    raise NotImplementedError


@exercise(1)
def check_divide_rule(sess):
    RULES["RealDiv"] = divide_rule
    x, t = tf.constant([0.5, 2.0]), tf.constant([2.0, -3.0])
    for y, hint in [(x / 3, "check the rule for input 0."), (tf.tanh(x) / x, "check the rule for input 1.")]:
        expect(*sess.run([tangent(y, x, t), t * tf.gradients(y, x)[0]]), hint)


# %% [markdown]
# **2.** The Hessian times a vector v needs no Hessian, and just two calls of `tf.gradients`. Which scalar has that
# product as its gradient?


# %%
def hessian_times(f, x, v):
    """A tensor for H·v, where H is the Hessian of the scalar f with respect to the vector x, and v is a constant."""
    raise NotImplementedError


@exercise(2)
def check_hessian_times(sess):
    x, v = tf.constant([1.0, 2.0, 3.0]), tf.constant([2.0, 0.0, -1.0])
    f = tf.reduce_sum(x**3) * x[0]
    mine = sess.run(hessian_times(f, x, v))
    expect(mine, sess.run(tf.hessians(f, x)[0]) @ sess.run(v), "weigh the gradient's elements before you sum them.")


# %% [markdown]
# **3.** A network has a million weights and one loss, and a run takes a millisecond. About how long does its
# gradient take in each mode? How much memory would its Hessian take in float32?
