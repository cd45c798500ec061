# %% [markdown]
# # Backprop on a diamond, and `tf.gradients` by hand
#
# Backpropagation is the chain rule, applied to one op at a time from the result back to the inputs. We watch it
# on the smallest graph where it is not obvious, and then write it.

# %%
import numpy as np

import minigraph as tf
from minigraph import debug
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("backprop")

# %% [markdown]
# ## Step by step
#
# In y = x²·sin x, the value x fans out along two paths, which meet again at y. Call the result L, and start from
# dL/dy = 1. Each op is given dL/d(its output), and multiplies that by its own slopes to get dL/d(each input).
# x is used twice, so it gets two parts, and they add up.

# %%
tf.reset_default_graph()

x = tf.placeholder(tf.float32, [], name="x")
a = tf.square(x, name="a")
b = tf.sin(x, name="b")
y = tf.multiply(a, b, name="y")

trace = debug.trace(y, [x], {x: 2.0})
print(trace)
print(f"By calculus, 2x sin x + x^2 cos x = {4 * np.sin(2) + 4 * np.cos(2):.4g}")

# %% [markdown]
# Here are the same steps as a page. Open it in a browser, or click it in a notebook, and press the arrow keys.

# %%
path = lesson.drawing_path("backprop.html")
trace.save(path)
print(f"Saved {path}")
trace  # noqa: B018, a notebook shows the page here

# %% [markdown]
# ## A gradient is more graph
#
# That table mixed two moments. `tf.gradients` sees no numbers: it only *builds* the ops of the "rule" column.
# The values come later, from an ordinary run.

# %%
(slope,) = tf.gradients(y, [x])
print("\ntf.gradients gives", slope)
with tf.Session() as sess:
    print(f"Running it gives {sess.run(slope, {x: 2.0}):.4g} at x = 2, and {sess.run(slope, {x: 3.0}):.4g} at x = 3")

path = lesson.drawing_path("backprop.png")
print(f"Saved {path}")
debug.draw([y, slope], path)

# %% [markdown]
# ## One rule
#
# Each type of op has a rule, `op.definition.gradient(op, *grads)`. It takes dL/d(output) for each output, or `None`
# for one that L does not use. It builds a list: this op's part of dL/d(input) for each input, or `None` if there is
# no part. Here is the first step of the table, by hand.

# %%
parts = y.op.definition.gradient(y.op, tf.ones_like(y))
with tf.Session() as sess:
    print()
    for tensor, part in zip(y.op.inputs, parts):
        print(f"The rule of {y.op.type} gives {tensor.op.name} the part {sess.run(part, {x: 2.0}):.4g}")
    print()

# %% [markdown]
# **What to notice.** One walk back gave dL/d(every tensor), at about the cost of the walk forward. That is why
# a model with a million weights can be trained. The rules know the calculus, so all that is left for
# `tf.gradients` is the order and the sums. When yours works, compare it with `minigraph/core/autodiff.py`.
#
# ## Exercises
#
# **1.** When `matrix + row` broadcasts, the row is used many times, so its parts add up too. The rules leave that to
# us: where `op.definition.elementwise`, a part has the shape of the *output*. Write `unbroadcast`, which sums it
# back. You may take it that `x.shape` is known.


# %%
def unbroadcast(part, x):
    """A tensor with the shape of x, from a part with the shape to which x was broadcast."""
    raise NotImplementedError


@exercise(1)
def check_unbroadcast(sess):
    part = tf.constant(np.arange(18.0).reshape(2, 3, 3))
    for shape in [2, 3, 3], [], [3], [2, 1, 3], [3, 1]:
        x = tf.constant(np.ones(shape))
        mine, ours = sess.run([unbroadcast(part, x), tf.gradients(x * part, [x])[0]])
        expect(mine, ours, f"From [2, 3, 3] to {shape}: along which axes was x repeated?")


# %% [markdown]
# **2.** Write `tf.gradients`, in about ten lines. Keep a dictionary from each tensor to its gradient so far. An op
# must wait until *every* use of its outputs has added its part, and `y.graph.get_operations()` has each op before
# its uses. Give no part to an input unless `dtype.is_floating`.


# %%
def my_gradients(y, xs):
    """A list with a tensor for d(sum of y)/dx for each x, or None where y does not depend on x."""
    raise NotImplementedError


def compare(sess, y, x, hint):
    (mine,) = my_gradients(y, [x])
    assert mine is not None, f"it gives None for {hint}"
    expect(*sess.run([mine, tf.gradients(y, [x])[0]]), f"it is wrong for {hint}")


@exercise(2)
def check_my_gradients(sess):
    x, M = tf.constant(2.0), tf.constant([[1.0, 2.0], [3.0, 4.0]])
    h, diamond = tf.exp(x / 2), tf.square(x) * tf.sin(x)
    compare(sess, tf.sin(tf.square(x)), x, "a chain. Does each rule get the gradient of its op's output?")
    compare(sess, diamond, x, "the diamond. x is used twice.")
    compare(sess, tf.sin(tf.square(h)) * h, x, "paths of unequal length. Is an op reached before all its uses?")
    compare(sess, tf.matmul(M, M), M, "matmul(M, M). One tensor is both inputs.")
    compare(sess, tf.split(M, 2)[1], M, "split. It has two outputs, and only the second is used.")
    compare(sess, M * x, x, "a matrix times a number. Do you unbroadcast?")
    compare(sess, my_gradients(diamond, [x])[0], x, "a second derivative. Is your result all graph?")
    assert my_gradients(diamond, [M])[0] is None, "with no path from x to y, the gradient should be None."


# %% [markdown]
# **3.** Suppose that each new part replaced the one before, and was not added to it. From the table, predict what the
# diamond would give at x = 2. Then break your `my_gradients` in that way, and run it on `y` and `x`.
