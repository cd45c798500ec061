# %% [markdown]
# # Write `Session.run` yourself
#
# There is no magic in a session. Each op has a *kernel*, a NumPy function, and a run calls the kernels of the
# ops that it needs, in order. That takes about fifteen lines, and in the exercises you write them.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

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
# Most ops have one output, and their kernel gives one array. Where `op.returns_list` is true, the kernel gives a
# list, with an array for each of `op.outputs`.

# %%
with tf.Graph().as_default() as graph:
    top, bottom = tf.split(tf.placeholder(tf.float32, [2, 2], name="x"), 2)
    tf.subtract(top, bottom)

print()
for each in graph.get_operations():
    inputs, outputs = ([tensor.name for tensor in tensors] for tensors in (each.inputs, each.outputs))
    print(f"{each.type:12} {inputs} -> {outputs}   returns_list: {each.returns_list}")

# %% [markdown]
# ## Training needs nothing more
#
# A gradient is just more ops, so whatever can run a graph can train one. Here we keep the weights in Python and
# feed them, which is the job that variables do for you. The points lie on the line y = 2x + 1.


# %%
def fit(run):
    W = tf.placeholder(tf.float32, [], name="W")
    b = tf.placeholder(tf.float32, [], name="b")
    cost = tf.reduce_mean(tf.square(W * [0.0, 1.0, 2.0] + b - [1.0, 3.0, 5.0]))
    dW, db = tf.gradients(cost, [W, b])
    new_W, new_b = W - 0.1 * dW, b - 0.1 * db

    W_value, b_value = 0.0, 0.0
    for _ in range(200):
        W_value, b_value = run([new_W, new_b], {W: W_value, b: b_value})
    return W_value, b_value


with tf.Session() as sess:
    print("\nAfter 200 runs: W {:.4f}   b {:.4f}\n".format(*fit(sess.run)))

# %% [markdown]
# **What to notice.** `fit` asks only for a function from fetches and feeds to values. Our session adds state,
# checks and speed: it keeps each plan, so a training loop plans only once. When yours works, compare it with
# `minigraph/core/run/`.
#
# ## Exercises
#
# Replace each `raise NotImplementedError` with your code. The check below it says how you did.
#
# **1.** Write `plan`, which prunes the graph. One pass over `fetches[0].graph.get_operations()` is enough, if you
# go the right way.


# %%
def plan(fetches, fed):
    """A list of the ops that must run to give these tensors, each after its inputs. The tensors in `fed` are known."""
    raise NotImplementedError


@exercise(1)
def check_plan(sess):
    x = tf.placeholder(tf.float32, [2], name="x")
    a = tf.sin(x, name="a")
    top, bottom = tf.split(a, 2, name="split")
    b = tf.exp(a, name="b")
    c = tf.add(a, b, name="c")

    def names(fetches, fed):
        return [op.name for op in plan(fetches, fed) if op.type != "Const"]

    assert names([b], {x}) == ["a", "b"], f"for b, with x fed, it runs {names([b], {x})}. Which ops does b need?"
    assert names([c], {x}) == ["a", "b", "c"], "a has two uses. It must run once, and before both."
    assert names([c], {a}) == ["b", "c"], "a is fed, so neither it nor anything behind it is needed."
    assert names([b, bottom], {a, top}) in (["split", "b"], ["b", "split"]), "only one output of split is fed."
    assert names([a], {a}) == [], "a fetch that is fed needs no op."


# %% [markdown]
# **2.** Write `my_run`, on top of `plan`. A feed may be a list, so make it an array of the type
# `tensor.dtype.as_numpy_dtype`. Leave out variables, random ops, control dependencies, branches and loops.


# %%
def my_run(fetches, feed_dict):
    """A list with the value of each tensor in `fetches`, from the ops' kernels and with no session."""
    raise NotImplementedError


@exercise(2)
def check_my_run(sess):
    x = tf.placeholder(tf.float32, [2, 2])
    squared = tf.matmul(x, x, transpose_b=True)
    top, bottom = tf.split(squared, 2)
    feed = {x: [[1, 2], [3, 4]]}
    for fetches, feed_dict, hint in [
        ([tf.tanh(tf.sin(x / 4)) + x], feed, "tanh(sin(x / 4)) + x is wrong. Does each kernel get its own inputs?"),
        ([squared], feed, "a matmul with transpose_b is wrong. Does the kernel get the op's settings?"),
        ([top - bottom, bottom], feed, "split is wrong. It has two outputs."),
        ([top, bottom], {**feed, top: [[5, 6]]}, "one output of split was fed, and the feed must win."),
    ]:
        expect(my_run(fetches, feed_dict), sess.run(fetches, feed_dict), hint)
    assert np.asarray(my_run([x], feed)[0]).dtype == np.float32, "a feed must take the type of its tensor."

    calls = []
    counted = tf.build(tf.OpDef("Counted", lambda value: calls.append(1) or value), x)
    calls.clear()
    my_run([counted + counted, counted], feed)
    assert len(calls) == 1, f"an op with three uses ran {len(calls)} times in one run."
    expect(fit(my_run), [2, 1], "it does not train the line. Is anything left over from the run before?", 1e-3)


# %% [markdown]
# **3.** Add variables. Two types of op have no use for a kernel: the output of a `VariableV2` is whatever `state`
# holds for it, if anything, and an `Assign` stores its second input for its first, and gives that value too.


# %%
def run_with_state(fetches, state):
    """Like `my_run` with no feeds. `state` is a dictionary, yours to fill, that lasts from one run to the next."""
    raise NotImplementedError


@exercise(3)
def check_run_with_state(sess):
    count, stride = tf.Variable(10), tf.Variable(2)
    step, state, other_state = tf.assign(count, count + stride), {}, {}
    for each in state, other_state:
        starts = run_with_state([*count.initializer.outputs, *stride.initializer.outputs], each)
        expect(starts, [10, 2], "an Assign should give the value that it stores.")
    counts = [run_with_state([step], state)[0] for _ in range(3)]
    expect(counts, [12, 14, 16], f"from 10, in strides of 2, it counts {np.array(counts)}.")
    expect(run_with_state([step], other_state), [12], "two states, like two sessions, must share nothing.")
