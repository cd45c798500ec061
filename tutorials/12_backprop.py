# %% [markdown]
# # Backprop on a diamond, and `tf.gradients` by hand
#
# Backpropagation is the chain rule, applied to one op at a time from the result back to the inputs. We watch it
# on the smallest graph where it is not obvious, and then write it.

# %%
import numpy as np

import minigraph as tf
from minigraph import debug
from minigraph.lessons import Lesson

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
sess = tf.Session()
print(f"Running it gives {sess.run(slope, {x: 2.0}):.4g} at x = 2, and {sess.run(slope, {x: 3.0}):.4g} at x = 3")

path = lesson.drawing_path("backprop.png")
print(f"Saved {path}")
debug.draw(path=path)

# %% [markdown]
# ## Write it yourself
#
# Each type of op has a rule, `op.definition.gradient(op, grad)`, which builds a list: dL/d(input) for each input.
# What is left for us is the order. An op must wait until *every* use of its output has added its part. Uses are
# always younger than the op, so going through the graph from youngest to oldest is enough.
#
# One detail: when `matrix + row` broadcasts, the row is used many times, so its parts add up too. The rules leave
# that to us. With it, this handles any graph without branches or loops whose ops all have rules.


# %%
def my_gradients(y, xs):
    sums = {y: tf.ones_like(y)}  # dL/d(tensor), from the uses of the tensor that we have passed so far
    for op in reversed(y.graph.get_operations()):
        if any(output in sums for output in op.outputs):
            parts = op.definition.gradient(op, *[sums.get(output) for output in op.outputs])
            for x, part in zip(op.inputs, parts):
                if part is not None and x.dtype.is_floating:
                    part = unbroadcast(part, x) if op.definition.elementwise else tf.convert_to_tensor(part)
                    sums[x] = sums[x] + part if x in sums else part
    return [sums.get(x.op.outputs[0] if isinstance(x, tf.Variable) else x) for x in xs]


def unbroadcast(part, x):
    """Sum over the axes that x lacks or has only one of, since those are the ones that broadcasting stretches."""
    sizes = tf.concat([tf.ones([tf.rank(part) - tf.rank(x)], tf.int32), tf.shape(x)], 0)
    axes = tf.where(tf.equal(sizes, 1))[:, 0]
    return tf.reshape(tf.reduce_sum(part, axes), tf.shape(x))


# %% [markdown]
# ## Check it against ours
#
# The diamond alone is too kind a test. Going back level by level passes it, but reaches `h` too early when the
# paths from `h` differ in length. Keeping one part for each input *tensor* passes it, but loses half of
# `matmul(M, M)`. And since our result is more graph, we can ask for its gradient in turn.

# %%
h = tf.exp(x / 2)
M = tf.placeholder(tf.float32, [None, 2], name="M")
row = tf.Variable([0.5, -1.0], name="row")
sess.run(row.initializer)
feed = {x: 2.0, M: [[1, 2], [3, 4]]}


def check(name, mine, theirs):
    mine, theirs = sess.run([mine, theirs], feed)
    np.testing.assert_allclose(mine, theirs, rtol=1e-5, strict=True)
    print(f"{name:24} agrees: {np.round(mine.astype(float), 3).tolist()}")


print()
for name, result, source in [
    ("the diamond", y, x),
    ("paths of unequal length", tf.sin(tf.square(h)) * h, x),
    ("matmul(M, M)", tf.matmul(M, M), M),
    ("a broadcast variable", tf.reduce_mean(tf.square(M + row)), row),
]:
    check(name, my_gradients(result, [source])[0], tf.gradients(result, [source])[0])

my_slope = my_gradients(y, [x])[0]
check("a second derivative", my_gradients(my_slope, [x])[0], tf.gradients(slope, [x])[0])

assert my_gradients(y, [M]) == tf.gradients(y, [M]) == [None]
print(f"{'no path':24} agrees: None")
sess.close()

# %% [markdown]
# **What to notice.** One walk back gave dL/d(every tensor), at about the cost of the walk forward. That is why
# a model with a million weights can be trained. Ours, `backward` in `minigraph/autodiff.py`, is the same loop.
#
# **Exercises.**
# 1. Change `sums[x] + part` to `part`. From the table, predict what the diamond will give, and then run it.
# 2. `my_gradients` also builds gradients that nobody asked for, such as those of constants. Make it skip every op
#    that does not depend on an x, and count the ops that this saves.
