# %% [markdown]
# # Variables, and the order of a run
#
# A variable is the one kind of tensor that keeps its value between runs. Changing it takes an op, and that op is
# like any other: it does nothing until a run needs it. Three classic traps follow from this.

# %%
import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("variables")

# %% [markdown]
# ## The value lives in a session
#
# `tf.Variable(0)` sets nothing to 0. It builds the constant 0, a place for a value, an `Assign` op that can put
# the one in the other, and an op that reads the place. Each session has its own value, and has none until it
# runs the `Assign`, which is all that `init` does.

# %%
tf.reset_default_graph()
graph = tf.get_default_graph()

count = tf.Variable(0, name="count")
print("One variable is", ", ".join(f"{op.name} ({op.type})" for op in graph.get_operations()))

increment = tf.assign_add(count, 1)
init = tf.global_variables_initializer()

sess, other = tf.Session(), tf.Session()
try:
    sess.run(count)
except tf.errors.FailedPreconditionError as error:
    print("Before init:", error.message.splitlines()[0])

sess.run(init)
other.run(init)
for _ in range(3):
    sess.run(increment)
print(f"After 3 increments in one session: {sess.run(count)} there, {other.run(count)} in the other")
other.close()

# %% [markdown]
# ## Trap 1: an update that nobody fetches
#
# In ordinary Python the first line below would happen before the second. Here `doubled` does not depend on the
# assignment, so the run prunes it. A *control dependency* is an edge that carries no value and only says
# "run that first". It applies to the ops that are built inside the `with` block.

# %%
reset = tf.assign(count, 100)
doubled = 2 * count

with tf.control_dependencies([reset]):
    doubled_after_reset = 2 * count

sess.run(init)
print("\n2 * count, built after count <- 100:", sess.run(doubled))
print("2 * count, made to depend on it:    ", sess.run(doubled_after_reset))

# %% [markdown]
# ## Trap 2: the order of the fetches means nothing
#
# Only edges order a run. Where a read and a write have no path between them, TensorFlow may do either first.
# minigraph always does the same: an op sees only the writes that it depends on, and the variable itself,
# if you fetch it, is read last. So `sess.run([train, cost, W])` gives the old cost with the new W.

# %%
sess.run(init)
_, doubled_value, count_value = sess.run([increment, doubled, count])
print(f"\nFrom 0, run([increment, doubled, count]): doubled {doubled_value}, count {count_value}")

sess.run(init)
count_value, doubled_value, _ = sess.run([count, doubled, increment])
print(f"From 0, run([count, doubled, increment]): doubled {doubled_value}, count {count_value}")

# %% [markdown]
# ## Trap 3: a graph that grows inside the loop
#
# Both loops count to 200. The first runs one op 200 times. The second builds new ops on every turn, and a graph
# never forgets an op, so it takes ever more memory and each run must be planned from scratch.

# %%
sess.run(init)
steady = []
for _ in range(200):
    sess.run(increment)
    steady.append(len(graph.get_operations()))
print(f"\nBuilt before the loop: count {sess.run(count)}, with {steady[-1]} ops in the graph")

sess.run(init)
growing = []
for _ in range(200):
    sess.run(tf.assign_add(count, 1))
    growing.append(len(graph.get_operations()))
print(f"Built inside the loop: count {sess.run(count)}, with {growing[-1]} ops in the graph")

# %% [markdown]
# The answer was right, so this fault is easy to miss. `graph.finalize()` before a loop turns it into an error.
# Even an innocent `total + 1` builds ops.

# %%
with tf.Graph().as_default() as final_graph:  # a graph of its own, because there is no way back
    total = tf.Variable(0)
    final_graph.finalize()
    try:
        total + 1
    except RuntimeError as error:
        print("After finalize:", error)

# %%
figure, axes = lesson.subplots()
axes.plot(steady, label="sess.run(increment)")
axes.plot(growing, label="sess.run(tf.assign_add(count, 1))")
axes.set(title="The same count, from two very different graphs", xlabel="turn of the loop", ylabel="ops in the graph")
axes.legend()
lesson.show(figure)

# %% [markdown]
# **What to notice.** The order of your Python lines decides what is built. The edges decide what is run.
# Build everything first, and keep only `sess.run` in the loop.
#
# ## Exercises
#
# **1.** Build one op that adds `b` to `a`, and then the new `a` to `b`. From 1 and 1, it steps through the
# Fibonacci numbers.


# %%
def fibonacci_step(a, b):
    """An op, or a tensor, that updates both variables when it is run."""
    raise NotImplementedError


@exercise(1)
def check_fibonacci_step(sess):
    a, b = tf.Variable(1), tf.Variable(1)
    step = fibonacci_step(a, b)
    sess.run(tf.global_variables_initializer())
    for wanted in [2, 3], [5, 8], [13, 21]:
        sess.run(step)
        hint = f"a and b are {sess.run(a)} and {sess.run(b)}, not {wanted}. Do both updates run, with an edge between?"
        expect(sess.run([a, b]), wanted, hint)


# %% [markdown]
# **2.** Build a tensor with a memory: each time that it is fetched, it gives the mean of all the values so far.


# %%
def running_mean(value):
    """Make the variables that you need, and give the tensor. `value` is a float32 scalar."""
    raise NotImplementedError


@exercise(2)
def check_running_mean(sess):
    value = tf.placeholder(tf.float32, [])
    mean = running_mean(value)
    sess.run(tf.global_variables_initializer())
    means = [float(sess.run(mean, {value: each})) for each in (4, 8, 0, 12)]
    expect(means, [4, 6, 4, 6], f"for 4, 8, 0, 12 it gives {means}. Does the result depend on the updates?")


# %% [markdown]
# **3.** From 0, what is `count` after `sess.run([increment, increment])`? And after `count + 1` is run three times?
