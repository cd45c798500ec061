# %% [markdown]
# # Write `Session.run` yourself
#
# There is no magic in a session. Each op has a *kernel*, a NumPy function, and a run calls the kernels of the
# ops that it needs, in order. That takes about fifteen lines.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson

lesson = Lesson("write_run")

# %% [markdown]
# ## One op
#
# An op holds its input tensors, its fixed settings in `attrs`, and a `definition` that all ops of its type share.
# The kernel takes an array for each input, and the settings by keyword.

# %%
tf.reset_default_graph()

x = tf.placeholder(tf.float32, [2, 2], name="x")
op = tf.matmul(x, x, transpose_b=True).op
x_value = np.array([[1, 2], [3, 4]], np.float32)

print(f"{op.type} has the inputs {[tensor.name for tensor in op.inputs]} and the attrs {op.attrs}")
print("Its kernel, called by hand:", op.definition.kernel(x_value, x_value, **op.attrs).tolist())

# %% [markdown]
# ## A whole graph
#
# An op is always built after its inputs, so the graph's own list is already an order in which it can run.
# We go up the list once to find the ops that are needed, and down it once to compute them.
#
# This handles any graph of arithmetic on numbers. It leaves out what a session must remember between runs
# (variables and random ops), and control dependencies, branches and loops.


# %%
def plan(fetches, fed):
    """The ops that the fetches need, oldest first. Nothing behind a fed tensor is needed."""
    wanted, ops = set(fetches), []
    for op in reversed(fetches[0].graph.get_operations()):
        if any(tensor in wanted and tensor not in fed for tensor in op.outputs):
            ops.append(op)
            wanted.update(op.inputs)
    return ops[::-1]


def my_run(fetches, feed_dict):
    values = {tensor: np.asarray(value, tensor.dtype.as_numpy_dtype) for tensor, value in feed_dict.items()}
    for op in plan(fetches, feed_dict):
        result = op.definition.kernel(*[values[tensor] for tensor in op.inputs], **op.attrs)
        for tensor, value in zip(op.outputs, result if op.returns_list else [result]):
            values.setdefault(tensor, value)  # if one of several outputs was fed, the feed wins
    return [values[tensor] for tensor in fetches]


# %% [markdown]
# ## Check it against ours
#
# Each graph below would catch a different mistake. In the last, every op uses the one before it twice, so a run
# that did not keep its `values` would need 2⁵⁰ additions.

# %%
squared = tf.matmul(x, x)
uneven = tf.tanh(tf.sin(x / 4)) + x
top, bottom = tf.split(squared, 2)
doubled = x
for _ in range(50):
    doubled = doubled + doubled

cases = {
    "one tensor as both inputs": ([squared], {x: x_value}),
    "paths of unequal length": ([uneven], {x: x_value}),
    "an op with two outputs": ([top - bottom, bottom], {x: x_value}),
    "a feed in the middle": ([top, bottom], {squared: [[1, 0], [0, 1]], top: [[5, 6]]}),
    "fifty doublings": ([doubled], {x: x_value}),
}

print()
with tf.Session() as sess:
    for name, (fetches, feed) in cases.items():
        for mine, theirs in zip(my_run(fetches, feed), sess.run(fetches, feed), strict=True):
            np.testing.assert_allclose(mine, theirs, rtol=1e-6, strict=True)
        print(f"{name:26} agrees, running {len(plan(fetches, feed)):2} of {len(sess.graph.get_operations())} ops")

# %% [markdown]
# ## Train with no session at all
#
# A gradient is just more ops, so `my_run` can run it. We keep the weights in Python and feed them, which is the
# job that variables do for you. The points lie on the line y = 2x + 1.

# %%
tf.reset_default_graph()

W = tf.placeholder(tf.float32, [], name="W")
b = tf.placeholder(tf.float32, [], name="b")
cost = tf.reduce_mean(tf.square(W * [0.0, 1.0, 2.0] + b - [1.0, 3.0, 5.0]))
dW, db = tf.gradients(cost, [W, b])
new_W, new_b = W - 0.1 * dW, b - 0.1 * db

print()
W_value, b_value = 0.0, 0.0
for step in range(1, 201):
    W_value, b_value = my_run([new_W, new_b], {W: W_value, b: b_value})
    if step in (1, 10, 200):
        print(f"step {step:3d}   W {W_value:.4f}   b {b_value:.4f}")

# %% [markdown]
# **What to notice.** Pruning, feeding any tensor, and "once in each run" all fell out of one set and one
# dictionary. Our session adds state, checks and speed: it keeps each plan, so a training loop plans only once.
# Compare yours with `minigraph/runtime/planner.py`.
#
# **Exercises.**
# 1. Leave a placeholder unfed, and read the error. Make `plan` refuse with the placeholder's name, before any
#    kernel runs.
# 2. Add variables. Keep a dictionary outside `my_run`, and treat the op types `VariableV2` and `Assign` yourself.
#    An `Assign`'s inputs are the variable and its new value. Run `v.initializer.outputs`, and then count to 3.
