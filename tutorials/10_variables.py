# %% [markdown]
# # Variables, and the order of a run
#
# A variable is the one kind of tensor that keeps its value between runs. Changing it takes an op, and that op is
# like any other: it does nothing until a run needs it. Three classic traps follow from this.

# %%
import minigraph as tf
from minigraph.lessons import Lesson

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
# Even an innocent `count + 1` builds ops.

# %%
graph.finalize()
try:
    sess.run(count + 1)
except RuntimeError as error:
    print("After finalize:", error)
sess.close()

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
# **Exercises.** Work above the `finalize` line, or start a new graph.
# 1. From 0, what is `count` after `sess.run([increment, increment])`? And after `count + 1` is run three times?
# 2. Make variables `a` and `b`, both 1, and one op that adds `b` to `a` and then the new `a` to `b`. Five runs
#    should leave 89 and 144. What do you get with no edge between the two updates?
